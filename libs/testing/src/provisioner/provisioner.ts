import { bytesOf, isLarger } from '@stowage/claims';
import {
  can,
  defineController,
  isTerminating,
  PersistentVolume,
  PersistentVolumeClaim,
  ready,
  StorageClass,
  type Api,
  type Controller,
  type Manager,
  type Manifest,
} from '@stowage/reconcile';
import { join } from 'node:path';
import type { Cluster } from '../control-plane/cluster.ts';
import { folders, type Disks } from './disks.ts';

/** The `provisioner` of a StorageClass whose volumes {@link startProvisioner} should make. */
export const LOCAL_PROVISIONER = 'stowage.dev/local';

const ASKED_OF = 'volume.kubernetes.io/storage-provisioner';
const MADE_BY = 'pv.kubernetes.io/provisioned-by';

/**
 * Gives the cluster dynamic volumes that can grow: by default a `hostPath` folder each, whose size is recorded but
 * not enforced. It creates the default class `local`; make more with {@link LOCAL_PROVISIONER}.
 */
export async function startProvisioner(
  cluster: Pick<Cluster, 'api' | 'run' | 'folder'>,
  disks: Disks = folders(join(cluster.folder, 'volumes')),
): Promise<Manager> {
  await cluster.api.apply(StorageClass, {
    metadata: { name: 'local', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
    provisioner: LOCAL_PROVISIONER,
    allowVolumeExpansion: true,
  });
  return cluster.run({ name: 'local-provisioner', controllers: [provisioning(disks), reclaiming(disks)] });
}

function provisioning(disks: Disks): Controller {
  return defineController({
    for: PersistentVolumeClaim,
    watches: [StorageClass, PersistentVolume],
    access: [
      can(PersistentVolume, ['create', 'patch']),
      can(PersistentVolumeClaim, ['patch'], { subresource: 'status' }),
    ],
    async reconcile(claim, { cache, api }) {
      const name = claim.spec?.volumeName ?? `pvc-${claim.metadata.uid}`;
      const volume = cache.get(PersistentVolume, { name });
      const storageClass = cache.get(StorageClass, { name: claim.spec?.storageClassName ?? '' });
      // Kubernetes sets the annotation when a claim is due, which may be only after its pod is scheduled.
      const due = !claim.spec?.volumeName && claim.metadata.annotations?.[ASKED_OF] === LOCAL_PROVISIONER;

      if (volume && isOurs(volume) && claim.status?.phase === 'Bound')
        await expand(api, disks, claim, volume);
      if (!volume && due && storageClass) {
        const place = await disks.create(name, bytesOf(sizeOf(claim)) ?? 0n);
        await api.create(PersistentVolume, volumeFor(claim, storageClass, name, place));
      }
      return ready();
    },
  });
}

function reclaiming(disks: Disks): Controller {
  return defineController({
    for: PersistentVolume,
    access: [can(PersistentVolume, ['delete'])],
    async reconcile(volume, { api }) {
      const doomed =
        volume.status?.phase === 'Released' && volume.spec?.persistentVolumeReclaimPolicy === 'Delete';
      if (doomed && isOurs(volume)) {
        // First, since it fails if the volume has been rescued in the meantime.
        await api.delete(PersistentVolume, volume);
        await disks.remove?.(volume.metadata.name);
      }
      return ready();
    },
  });
}

function isOurs(volume: PersistentVolume): boolean {
  return volume.metadata.annotations?.[MADE_BY] === LOCAL_PROVISIONER && !isTerminating(volume);
}

function sizeOf(claim: PersistentVolumeClaim): string {
  return claim.spec?.resources?.requests?.['storage'] ?? '';
}

async function expand(
  api: Api,
  disks: Disks,
  claim: PersistentVolumeClaim,
  volume: PersistentVolume,
): Promise<void> {
  const storage = sizeOf(claim);
  if (!isLarger(storage, claim.status?.capacity?.['storage'])) return;
  await disks.grow?.(volume.metadata.name, bytesOf(storage) ?? 0n);
  await api.patch(PersistentVolume, volume, { spec: { capacity: { storage } } });
  await api.setStatus(PersistentVolumeClaim, claim, { capacity: { storage } });
}

function volumeFor(
  claim: PersistentVolumeClaim,
  storageClass: StorageClass,
  name: string,
  place: PersistentVolume['spec'],
): Manifest<PersistentVolume> {
  const { namespace, uid } = claim.metadata;
  return {
    metadata: { name, annotations: { [MADE_BY]: LOCAL_PROVISIONER } },
    spec: {
      capacity: { storage: sizeOf(claim) },
      accessModes: claim.spec?.accessModes,
      volumeMode: claim.spec?.volumeMode,
      storageClassName: storageClass.metadata.name,
      persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
      claimRef: {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        namespace,
        name: claim.metadata.name,
        uid,
      },
      ...place,
    },
  };
}
