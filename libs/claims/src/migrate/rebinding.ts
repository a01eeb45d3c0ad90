import { lacksManagers } from '../core/managers.ts';
import {
  hasFinalizer,
  isTerminating,
  type PersistentVolume,
  type PersistentVolumeClaim,
} from '@stowage/reconcile';
import { MIGRATION_FAILED, MOVE_FINALIZER } from '../core/keys.ts';
import { PROTECTION } from '../core/users.ts';
import { isParked, isReservedForName, pointsAt, satisfies } from '../core/volumes.ts';
import { wasDeletedByOwner } from './copy-state.ts';
import { clearPods, originalIn } from './lock.ts';
import type { MoveState } from './observe.ts';
import { awaitPods, blocked, wait, type Step } from './steps.ts';
import { failureMarks, keptMetadataOf } from './successor.ts';
import { isReservedFor } from './temporary.ts';

const VOLUME_PROTECTION = 'kubernetes.io/pv-protection';
/** Kubernetes binds a claim to the volume that is reserved for it at once, if at all. */
const BINDING_MS = 20_000;

/** Gives the claim's name to the volume. No API call swaps a claim, so the name is free between two of these steps. */
export function rebind(state: MoveState, volume: PersistentVolume): Step | undefined {
  const { journal, claim, users, now } = state;
  const original = originalIn(state);
  if (wasDeletedByOwner(state)) return original && awaitPods(users);
  if (original) return releaseOriginal(state, original, volume);
  if (!needsSuccessor(state)) return undefined;
  if (!claim) return wasCollected(state, volume) ? undefined : { name: 'createClaim', volume };

  const isReserved = isReservedForName(volume, journal.claim);
  if (claim.spec?.volumeName !== volume.metadata.name) {
    if (!claim.spec?.volumeName && now - Date.parse(claim.metadata.creationTimestamp) < BINDING_MS)
      return wait();
    return blocked(
      `another claim has taken the name. The data is on volume ${volume.metadata.name}, which gets the name once that claim is deleted`,
    );
  }
  if (!pointsAt(volume, claim) && !isReserved) return { name: 'bind', volume, claim };
  // Under `Delete`, a volume that still counts as `Released` would be destroyed.
  const isBound = claim.status?.phase === 'Bound' && volume.status?.phase === 'Bound';
  // This write also wakes the binder, which would look at the claim again only after 15 s.
  if (lacksManagers(claim) && !isReserved) return { name: 'restoreManagers', claim };
  return isBound ? undefined : wait();
}

/** A home gets its claims from userdata-volumes, and its name must never be open to another user's. */
function needsSuccessor({ journal, namespaceGone }: MoveState): boolean {
  return !namespaceGone && !journal.home;
}

/** If the claim's owner has gone in mid-move, the garbage collector would take each successor in turn. */
function wasCollected({ journal: { claim } }: MoveState, { spec }: PersistentVolume): boolean {
  const { name, uid = claim.uid } = spec?.claimRef ?? {};
  return claim.ownerReferences !== undefined && name === claim.name && uid !== claim.uid;
}

function releaseOriginal(
  state: MoveState,
  claim: PersistentVolumeClaim,
  volume: PersistentVolume,
): Step | undefined {
  const { journal } = state;
  if (!isTerminating(claim)) {
    const mark = failureMarks(journal)[MIGRATION_FAILED];
    const isUnmarked = mark !== undefined && mark !== claim.metadata.annotations?.[MIGRATION_FAILED];
    return hasFinalizer(claim, MOVE_FINALIZER) || isUnmarked ? { name: 'keepClaim', claim } : undefined;
  }
  if (hasFinalizer(claim, PROTECTION)) return clearPods(state);
  const other = claim.metadata.finalizers?.find((finalizer) => finalizer !== MOVE_FINALIZER);
  if (other) return blocked(`the finalizer ${other} holds the old claim`);
  if (!needsSuccessor(state)) return { name: 'removeFinalizer', claim };
  const changed =
    JSON.stringify({ ...journal.claim, ...keptMetadataOf(claim) }) !== JSON.stringify(journal.claim);
  if (changed || !journal.managers) return { name: 'recordMetadata', claim };
  return reserveName(state, volume) ?? { name: 'replaceClaim', claim, volume };
}

/**
 * Whoever then creates the claim first, from whichever manifest, is bound to the data. If the claim as it was would
 * not fit the new volume, the old one waits for it too.
 */
function reserveName({ journal, volume: old }: MoveState, volume: PersistentVolume): Step | undefined {
  const isOurs = (each: PersistentVolume): boolean =>
    each.spec?.claimRef?.uid === journal.claim.uid ||
    isParked(each) ||
    (['source', 'target', 'new'] as const).some((part) => isReservedFor(part, journal, each));
  const volumes = satisfies(volume, journal.claim.spec) ? [volume] : [volume, old];
  const next = volumes.find(isOurs);
  if (next) return { name: 'reserveName', volume: next };
  // That shows that the binder knows.
  const isUnseen = (each: PersistentVolume): boolean =>
    isReservedForName(each, journal.claim) && each.status?.phase !== 'Available';
  return volumes.some(isUnseen) ? wait() : undefined;
}

/** Kubernetes protects a deleted volume only until it is first released. After that, only our finalizer does. */
export function closeReturned({ volume, claim }: MoveState): Step {
  const { name } = volume.metadata;
  const isUnprotected = isTerminating(volume) && !hasFinalizer(volume, VOLUME_PROTECTION);
  if (!isUnprotected || !claim || !pointsAt(volume, claim)) return { name: 'close' };
  return blocked(
    `someone deleted volume ${name}, which only the finalizer ${MOVE_FINALIZER} still keeps. ` +
      `Save it with "kubectl get pv ${name} -o yaml", remove that finalizer, and create it again`,
  );
}

/** The volume is bound to a claim of the original name, and both are there to stay. */
export function isInService({ claim, namespaceGone }: MoveState, volume: PersistentVolume): boolean {
  return (
    claim !== undefined && !namespaceGone && ![claim, volume].some(isTerminating) && pointsAt(volume, claim)
  );
}
