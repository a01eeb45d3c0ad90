import {
  isGoing,
  isHome,
  isUnbindable,
  lastClaimOf,
  pointsAt,
  RESTORED_FROM,
  sharesStorage,
  storageKeyOf,
  type Judge,
} from '@stowage/claims';
import {
  isTerminating,
  keyOf,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type Ref,
} from '@stowage/reconcile';

export interface Restoring {
  volume: PersistentVolume;
  target: Required<Ref>;
  /** The claim of the target's name. */
  claim: PersistentVolumeClaim | undefined;
}

/** Why the volume must not be bound to the target. */
export function refusalOf(
  { volume, target, claim }: Restoring,
  volumes: readonly PersistentVolume[],
  judge: Judge,
): string | undefined {
  const { metadata, spec, status } = volume;
  const last = lastClaimOf(volume);
  if (claim && claim.spec?.volumeName !== metadata.name)
    return `claim ${keyOf(target)} exists, and does not name it. Choose another name, or delete that claim`;
  if (claim && isTerminating(claim)) return `claim ${keyOf(target)} is being deleted`;
  if (claim && pointsAt(volume, claim)) return undefined;
  if (isHome(volume)) return "it is a user's home. See homes release";
  if (judge.isPartOfMove(volume)) return 'its claim is being moved';
  if (last && status?.phase === 'Bound') return `it belongs to claim ${keyOf(last)}`;
  if (isTerminating(volume)) return 'it is being deleted';
  if (spec?.claimRef?.uid && isGoing(volume))
    return 'its reclaim policy is Delete, so its storage may be erasing it now';
  if (last && !spec?.claimRef?.uid && !isUnbindable(volume) && keyOf(last) !== keyOf(target))
    return `it is reserved for claim ${keyOf(last)}`;
  const twin = volumes.find(
    (other) =>
      other.metadata.name !== metadata.name &&
      (other.status?.phase === 'Bound' || isHome(other)) &&
      storageKeyOf(other) === storageKeyOf(volume) &&
      sharesStorage(other, volume),
  );
  return twin && `volume ${twin.metadata.name} is the same storage, and is in use`;
}

export type Step = 'create' | 'handOver' | 'mark' | 'wait' | 'done';

/** The claim comes first, so that the volume goes from one claim's UID to the next, and is never free. */
export function nextStep({ volume, claim }: Restoring): Step {
  if (!claim) return 'create';
  if (!pointsAt(volume, claim)) return 'handOver';
  if (volume.status?.phase !== 'Bound') return 'wait';
  if (claim.status?.phase === 'Bound') return 'done';
  // Kubernetes looks at a waiting claim again only when that changes, or else every 15 s.
  return claim.metadata.annotations?.[RESTORED_FROM] === undefined ? 'mark' : 'wait';
}
