import { can, defineController, PersistentVolume, ready, type Controller } from '@stowage/reconcile';
import type { Disks } from './disks.ts';
import { diskOf, isOurs } from './volumes.ts';

/** Erases a released volume's whole disk under `Delete`, whoever else has files there. */
export function reclaiming(disks: Disks): Controller {
  return defineController({
    name: 'reclaim',
    for: PersistentVolume,
    access: [can(PersistentVolume, ['get', 'delete'])],
    async reconcile(cached, { api }) {
      const volume = isDoomed(cached) && (await api.get(PersistentVolume, cached.metadata));
      if (volume && isDoomed(volume)) {
        await disks.remove?.(diskOf(volume));
        await api.delete(PersistentVolume, volume);
      }
      return ready();
    },
  });
}

function isDoomed(volume: PersistentVolume): boolean {
  const { spec, status } = volume;
  return isOurs(volume) && status?.phase === 'Released' && spec?.persistentVolumeReclaimPolicy === 'Delete';
}
