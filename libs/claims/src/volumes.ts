import {
  PersistentVolume,
  PersistentVolumeClaim,
  TerminalError,
  type Api,
  type KubeObject,
  type Patch,
} from '@stowage/reconcile';

type Marks = Pick<Patch<PersistentVolume['metadata']>, 'labels' | 'annotations'>;

/** Whether the volume is reserved for this very claim. Names are reused, so only the UID counts. */
export function pointsAt(volume: PersistentVolume, claim: KubeObject): boolean {
  return volume.spec?.claimRef?.uid === claim.metadata.uid;
}

/** Makes the volume outlive its claim, and stores your marks on it in the same write. */
export function retainVolume(
  api: Api,
  volume: PersistentVolume,
  marks: Marks = {},
): Promise<PersistentVolume> {
  return api.patch(PersistentVolume, volume, {
    metadata: marks,
    spec: { persistentVolumeReclaimPolicy: 'Retain' },
  });
}

/** The spec of a claim that fits exactly this volume, whatever the defaults and templates now say. */
export function claimSpecFor({
  metadata,
  spec,
}: PersistentVolume): NonNullable<PersistentVolumeClaim['spec']> {
  return {
    volumeName: metadata.name,
    // Left out, it would become the default class.
    storageClassName: spec?.storageClassName ?? '',
    volumeAttributesClassName: spec?.volumeAttributesClassName,
    accessModes: spec?.accessModes,
    volumeMode: spec?.volumeMode,
    resources: { requests: { storage: spec?.capacity?.['storage'] ?? '' } },
  };
}

/**
 * Points a volume whose claim is gone at a new claim that names it. The volume is never free in between, so no
 * stranger can bind it. It asks the server whether the old claim is gone, which needs `get` on claims.
 */
export async function handOver(
  api: Api,
  volume: PersistentVolume,
  claim: PersistentVolumeClaim,
  marks: Marks = {},
): Promise<PersistentVolume> {
  if (pointsAt(volume, claim)) return volume;
  const { namespace, name, uid } = claim.metadata;
  if (claim.spec?.volumeName !== volume.metadata.name) {
    throw new TypeError(`Claim ${String(namespace)}/${name} does not name volume ${volume.metadata.name}`);
  }

  const old = volume.spec?.claimRef;
  const holder = old?.name
    ? await api.get(PersistentVolumeClaim, { namespace: old.namespace, name: old.name })
    : undefined;
  if (holder && pointsAt(volume, holder)) {
    throw new TerminalError(
      'VolumeInUse',
      `Volume ${volume.metadata.name} still belongs to claim ${String(old?.namespace)}/${holder.metadata.name}`,
    );
  }
  return api.patch(PersistentVolume, volume, {
    metadata: marks,
    spec: {
      // Under `Delete`, the volume would be destroyed if the new claim vanished before it was bound.
      persistentVolumeReclaimPolicy: 'Retain',
      claimRef: {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        namespace,
        name,
        uid,
        resourceVersion: null,
      },
    },
  });
}
