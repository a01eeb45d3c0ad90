import { bytesOf, isLarger } from '@stowage/claims';
import {
  can,
  defineController,
  indexBy,
  keyOf,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  ready,
  StorageClass,
  type Api,
  type Controller,
} from '@stowage/reconcile';
import type { Disks } from './disks.ts';
import { parametersOf, type Parameters } from './parameters.ts';
import { boundVolume, diskOf, replaceConditions, requestOf, type ClaimStatus } from './volumes.ts';

/** The file system's size while it lags behind the volume's. Kubernetes gives it to the next claim as its capacity. */
const PRE_RESIZE_CAPACITY = 'volume.alpha.kubernetes.io/pre-resize-capacity';
const RESIZE_CONDITIONS = ['Resizing', 'FileSystemResizePending', 'ControllerResizeError', 'NodeResizeError'];

/** The pods for which a kubelet would have a claim mounted. */
const mountersByClaim = indexBy(Pod, ({ metadata: { namespace, name }, spec, status }) =>
  spec?.nodeName && !['Succeeded', 'Failed'].includes(status?.phase ?? '')
    ? (spec.volumes ?? [])
        .filter((volume) => volume.persistentVolumeClaim ?? volume.ephemeral)
        .map((volume) => volume.persistentVolumeClaim?.claimName ?? `${name}-${volume.name}`)
        .map((claimName) => keyOf({ namespace, name: claimName }))
    : [],
);

interface Binding {
  claim: PersistentVolumeClaim;
  volume: PersistentVolume;
}

/** Grows volumes as external-resizer does, and their file systems as a kubelet does. */
export function expanding(disks: Disks): Controller {
  return defineController({
    name: 'expand',
    for: PersistentVolumeClaim,
    watches: [StorageClass, PersistentVolume, Pod],
    access: [
      can(PersistentVolume, ['patch']),
      can(PersistentVolumeClaim, ['patch'], { subresource: 'status' }),
    ],
    async reconcile(claim, { cache, api }) {
      const volume = boundVolume(cache, claim);
      if (!volume) return ready();
      const storageClass = cache.get(StorageClass, { name: volume.spec?.storageClassName ?? '' });
      const parameters = storageClass ? parametersOf(storageClass) : {};
      const isMounted = (): boolean => cache.find(mountersByClaim, keyOf(claim.metadata)).length > 0;

      let binding: Binding = { claim, volume };
      // Growth that waits for a node ends before the next begins.
      binding = await expandOnNode(api, disks, binding, parameters, isMounted);
      binding = await expandVolume(api, disks, binding, parameters);
      await expandOnNode(api, disks, binding, parameters, isMounted);
      return ready();
    },
  });
}

async function expandVolume(
  api: Api,
  disks: Disks,
  { claim, volume }: Binding,
  { maxSize, expansion }: Parameters,
): Promise<Binding> {
  const request = requestOf(claim);
  const { capacity, allocatedResources, allocatedResourceStatuses } = claim.status ?? {};
  const stage = allocatedResourceStatuses?.['storage'] ?? '';
  const isRefused = stage === 'ControllerResizeInfeasible' && allocatedResources?.['storage'] === request;
  if (!isLarger(request, capacity?.['storage']) || stage.startsWith('Node') || isRefused)
    return { claim, volume };

  const mark = (
    stage: string,
    ...conditions: { type: string; message?: string }[]
  ): Promise<PersistentVolumeClaim> =>
    api.setStatus(PersistentVolumeClaim, claim, {
      allocatedResources: { storage: request },
      allocatedResourceStatuses: { storage: stage },
      conditions: replaceConditions(claim, RESIZE_CONDITIONS, [{ type: 'Resizing' }, ...conditions]),
    });
  claim = await mark('ControllerResizeInProgress');

  if (maxSize && isLarger(request, maxSize)) {
    const message = `failed to expand pvc with rpc error: code = OutOfRange desc = ${request} is more than the maxSize, ${maxSize}`;
    return {
      claim: await mark('ControllerResizeInfeasible', { type: 'ControllerResizeError', message }),
      volume,
    };
  }
  const storage = isLarger(request, sizeOf(volume)) ? request : sizeOf(volume);
  if (expansion === 'node') {
    volume = await api.patch(PersistentVolume, volume, {
      metadata: { annotations: { [PRE_RESIZE_CAPACITY]: capacity?.['storage'] } },
      spec: { capacity: { storage } },
    });
    const message = 'The file system grows once a pod mounts the claim';
    return { claim: await mark('NodeResizePending', { type: 'FileSystemResizePending', message }), volume };
  }
  await disks.grow?.(diskOf(volume), bytesOf(storage) ?? 0n);
  volume = await api.patch(PersistentVolume, volume, { spec: { capacity: { storage } } });
  return { claim: await api.setStatus(PersistentVolumeClaim, claim, grownTo(storage, claim)), volume };
}

/** A real kubelet may get to the claim's status first, but it leaves the disk and the annotation to us. */
async function expandOnNode(
  api: Api,
  disks: Disks,
  { claim, volume }: Binding,
  { maxNodeSize }: Parameters,
  isMounted: () => boolean,
): Promise<Binding> {
  if (!volume.metadata.annotations?.[PRE_RESIZE_CAPACITY]) return { claim, volume };
  const storage = sizeOf(volume);
  const lags = isLarger(storage, claim.status?.capacity?.['storage']);
  if (lags && !isMounted()) return { claim, volume };

  if (lags && maxNodeSize && isLarger(storage, maxNodeSize))
    return {
      claim: await refuseOnNode(api, claim, `${storage} is more than the maxNodeSize, ${maxNodeSize}`),
      volume,
    };

  await disks.grow?.(diskOf(volume), bytesOf(storage) ?? 0n);
  if (lags) claim = await api.setStatus(PersistentVolumeClaim, claim, grownTo(storage, claim));
  const annotations = { [PRE_RESIZE_CAPACITY]: null };
  return { claim, volume: await api.patch(PersistentVolume, volume, { metadata: { annotations } }) };
}

/** The kubelet's verdict lasts a moment: external-resizer hands the growth back to it, and only the condition stays. */
async function refuseOnNode(
  api: Api,
  claim: PersistentVolumeClaim,
  why: string,
): Promise<PersistentVolumeClaim> {
  const type = 'NodeResizeError';
  if (!claim.status?.conditions?.some((condition) => condition.type === type)) {
    const message = `failed to expand pvc with rpc error: code = OutOfRange desc = ${why}`;
    claim = await api.setStatus(PersistentVolumeClaim, claim, {
      allocatedResourceStatuses: { storage: 'NodeResizeInfeasible' },
      conditions: replaceConditions(claim, [type], [{ type, message }]),
    });
  }
  return api.setStatus(PersistentVolumeClaim, claim, {
    allocatedResourceStatuses: { storage: 'NodeResizePending' },
  });
}

function sizeOf(volume: PersistentVolume): string {
  return volume.spec?.capacity?.['storage'] ?? '';
}

function grownTo(storage: string, claim: PersistentVolumeClaim): ClaimStatus {
  const conditions = replaceConditions(claim, RESIZE_CONDITIONS, []);
  return { capacity: { storage }, allocatedResourceStatuses: undefined, conditions };
}
