import {
  can,
  defineKeyedController,
  indexBy,
  type Node,
  PersistentVolume,
  type PersistentVolumeClaim,
  ready,
  type KubeObject,
  type Ref,
  type View,
} from '@stowage/reconcile';
import { DRIVER, REGION, ZONE } from './api.ts';
import { Claims, Nodes, Volumes } from './views.ts';

type Affinity = NonNullable<NonNullable<PersistentVolume['spec']>['nodeAffinity']>;
type Read = <T extends KubeObject>(view: View<T>, ref: Ref) => T | undefined | Promise<T | undefined>;

const unpinned = indexBy(Volumes, (volume) => (isUnpinned(volume) ? volume.metadata.name : undefined));

/** Pins each of the driver's volumes to the zone and region that it was made in. The driver reports no topology. */
export const volumeAffinity = defineKeyedController({
  name: 'volume-affinity',
  keys: [unpinned],
  watches: [Claims, Nodes],
  access: [can(PersistentVolume, ['patch'])],
  async reconcile(name, { cache, api }) {
    if (!(await observe(name, (view, ref) => cache.get(view, ref)))) return ready();
    // The write cannot be undone, so it rests on live reads.
    const pin = await observe(
      name,
      async <T extends KubeObject>(view: View<T>, ref: Ref) => (await api.get(view.of, ref)) as T | undefined,
    );
    if (pin) await api.patch(PersistentVolume, pin.volume, { spec: { nodeAffinity: pin.affinity } });
    return ready();
  },
});

async function observe(
  name: string,
  read: Read,
): Promise<{ volume: PersistentVolume; affinity: Affinity } | undefined> {
  const volume = await read(Volumes, { name });
  const { namespace, name: claimName } = volume?.spec?.claimRef ?? {};
  if (!volume || !isUnpinned(volume) || !namespace || !claimName) return undefined;
  const nodeName = selectedNode(volume, await read(Claims, { namespace, name: claimName }));
  const node = nodeName ? await read(Nodes, { name: nodeName }) : undefined;
  const affinity = node && affinityFor(volume, node);
  return affinity && { volume, affinity };
}

function isUnpinned({ spec }: PersistentVolume): boolean {
  return spec?.csi?.driver === DRIVER && !spec.nodeAffinity;
}

function selectedNode(
  volume: PersistentVolume,
  claim: PersistentVolumeClaim | undefined,
): string | undefined {
  const bound =
    claim?.status?.phase === 'Bound' &&
    claim.spec?.volumeName === volume.metadata.name &&
    claim.metadata.uid === volume.spec?.claimRef?.uid;
  return bound ? claim.metadata.annotations?.['volume.kubernetes.io/selected-node'] : undefined;
}

export function affinityFor(volume: PersistentVolume, { metadata }: Node): Affinity | undefined {
  // A Node that is younger than the volume only shares a name with the one that was selected.
  if (metadata.creationTimestamp > volume.metadata.creationTimestamp) return undefined;
  const matchExpressions = [ZONE, REGION].flatMap((key) => {
    const value = metadata.labels?.[key];
    return value ? { key, operator: 'In', values: [value] } : [];
  });
  return matchExpressions.length > 0
    ? { required: { nodeSelectorTerms: [{ matchExpressions }] } }
    : undefined;
}
