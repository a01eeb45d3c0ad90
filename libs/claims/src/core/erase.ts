import { ConflictError, isTerminating, PersistentVolume, type Api } from '@stowage/reconcile';
import { isHome } from './homes.ts';
import { sharesStorage, storageKeyOf } from './storage.ts';
import { isParked, parkVolume } from './volumes.ts';

/** Another volume that erasing this one would harm. A volume of the whole share loses nothing by one folder less. */
export function harmedByErasing(
  volume: PersistentVolume,
  all: readonly PersistentVolume[],
): PersistentVolume | undefined {
  const key = storageKeyOf(volume);
  return all.find(
    (other) =>
      other.metadata.name !== volume.metadata.name &&
      (isHome(other) || storageKeyOf(other).startsWith(key)) &&
      sharesStorage(volume, other),
  );
}

/** Has the storage delete a volume that no claim holds, if it is still as it was read. */
export async function eraseVolume(
  api: Api,
  volume: PersistentVolume,
  annotations?: Record<string, null>,
): Promise<void> {
  // A free volume is never reclaimed.
  const parked = isParked(volume) ? volume : await parkVolume(api, volume);
  if (!isParked(parked)) throw new ConflictError(`Volume ${volume.metadata.name} has a claim`);
  const spec = { persistentVolumeReclaimPolicy: 'Delete' };
  await api.patch(PersistentVolume, parked, { metadata: { annotations }, spec });
}

/** Whether its storage has been told to delete it, or will be once no claim holds it. */
export function isToBeReclaimed(volume: PersistentVolume): boolean {
  return volume.spec?.persistentVolumeReclaimPolicy === 'Delete' || isTerminating(volume);
}
