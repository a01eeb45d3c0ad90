import { HOME_POOL, isFolderOfShare, moveSummaryOf, sharesStorage, storageKeyOf } from '@stowage/claims';
import { essentialsOf, indexBy, PersistentVolume, view, type Cache } from '@stowage/reconcile';

/** As much of a PersistentVolume as growing takes. It keeps a `spec` only if it is a folder on a node. */
interface Volume extends PersistentVolume {
  /** Absent unless it is bound. */
  storage: string | undefined;
  /** The pool whose home it is. On a claim, its user could remove that annotation. */
  pool: string | undefined;
  isMoving: boolean;
  isOnShare: boolean;
}

export const Volumes = view(PersistentVolume, { project: asVolume });

const volumesByStorage = indexBy(Volumes, ({ storage }) => storage);

function asVolume(volume: PersistentVolume): Volume {
  const { hostPath, local, nodeAffinity } = volume.spec ?? {};
  return {
    metadata: essentialsOf(volume),
    storage: volume.status?.phase === 'Bound' ? storageKeyOf(volume) : undefined,
    pool: volume.metadata.annotations?.[HOME_POOL],
    isMoving: moveSummaryOf(volume) !== undefined,
    isOnShare: isFolderOfShare(volume),
    ...((hostPath ?? local) && { spec: { hostPath, local, nodeAffinity } }),
  };
}

/** Whether its file system is other claims' too. On two nodes, one path is two folders. */
export function isSharedVolume(volume: Volume, cache: Cache): boolean {
  if (volume.isOnShare) return true;
  return cache
    .find(volumesByStorage, volume.storage ?? '')
    .some((other) => other !== volume && (!volume.spec || sharesStorage(volume, other)));
}
