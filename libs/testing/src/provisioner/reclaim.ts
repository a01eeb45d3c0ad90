import {
  addFinalizer,
  can,
  defineKeyedController,
  hasFinalizer,
  indexBy,
  isTerminating,
  PersistentVolume,
  ready,
  removeFinalizer,
  VolumeAttachment,
  type Controller,
} from '@stowage/reconcile';
import type { Disks } from './disks.ts';
import { attachmentsByVolume, DELETION_FINALIZER, diskOf, isOurs } from './volumes.ts';

const ourVolumes = indexBy(PersistentVolume, (volume) => (isOurs(volume) ? [volume.metadata.name] : []));

/**
 * Erases a released volume's whole disk under `Delete`, whoever else has files there. As with external-provisioner,
 * a CSI volume is not erased while it is attached, and is erased even if its object was deleted before its claim.
 */
export function reclaiming(disks: Disks): Controller {
  return defineKeyedController({
    name: 'reclaim',
    keys: [ourVolumes],
    watches: [VolumeAttachment],
    access: [can(PersistentVolume, ['get', 'patch', 'delete'])],
    async reconcile(name, { api, cache }) {
      const cached = cache.get(PersistentVolume, { name });
      if (!cached || !isOurs(cached)) return ready();
      if (cached.spec?.csi) {
        if (!isErasable(cached)) await removeFinalizer(api, PersistentVolume, cached, DELETION_FINALIZER);
        else if (cached.status?.phase === 'Bound' && !isTerminating(cached))
          await addFinalizer(api, PersistentVolume, cached, DELETION_FINALIZER);
        if (cache.find(attachmentsByVolume, name).length > 0) return ready();
      }

      const volume = isToBeDeleted(cached) && (await api.get(PersistentVolume, { name }));
      if (volume && isToBeDeleted(volume)) {
        await disks.remove?.(diskOf(volume));
        const erased = await removeFinalizer(api, PersistentVolume, volume, DELETION_FINALIZER);
        if (!isTerminating(erased)) await api.delete(PersistentVolume, erased);
      }
      return ready();
    },
  });
}

function isErasable(volume: PersistentVolume): boolean {
  return volume.spec?.persistentVolumeReclaimPolicy === 'Delete';
}

function isToBeDeleted(volume: PersistentVolume): boolean {
  const isAbandoned = isTerminating(volume) && !hasFinalizer(volume, DELETION_FINALIZER);
  return isOurs(volume) && isErasable(volume) && volume.status?.phase === 'Released' && !isAbandoned;
}
