import {
  hasFinalizer,
  isTerminating,
  type PersistentVolume,
  type PersistentVolumeClaim,
} from '@stowage/reconcile';
import { MOVE_FINALIZER } from '../core/keys.ts';
import { PROTECTION } from '../core/users.ts';
import { pointsAt } from '../core/volumes.ts';
import type { MoveState } from './observe.ts';
import { awaitPods, blocked, wait, type Step } from './steps.ts';
import { keptMetadataOf, lacksManagers } from './successor.ts';

const VOLUME_PROTECTION = 'kubernetes.io/pv-protection';

export function originalIn({ claim, journal }: MoveState): PersistentVolumeClaim | undefined {
  return claim?.metadata.uid === journal.claim.uid ? claim : undefined;
}

/** Gives the claim's name to the volume. No API call swaps a claim, so the name is free between two of these steps. */
export function rebind(state: MoveState, volume: PersistentVolume): Step | undefined {
  const { claim, namespaceGone } = state;
  const original = originalIn(state);
  if (original) return releaseOriginal(state, original);
  if (namespaceGone) return undefined;
  if (!claim) return wasCollected(state, volume) ? undefined : { name: 'createClaim', volume };
  if (claim.spec?.volumeName !== volume.metadata.name)
    return blocked(
      `another claim has taken the name. The data is on volume ${volume.metadata.name}, which gets the name once that claim is deleted`,
    );
  if (!pointsAt(volume, claim)) return { name: 'bind', volume, claim };
  // This write also wakes the binder, which would look at the claim again only after 15 s.
  if (lacksManagers(claim)) return { name: 'restoreManagers', claim };
  // Under `Delete`, a volume that still counts as `Released` would be destroyed.
  return claim.status?.phase === 'Bound' && volume.status?.phase === 'Bound' ? undefined : wait();
}

/** If the claim's owner has gone in mid-move, the garbage collector would take each successor in turn. */
function wasCollected({ journal: { claim } }: MoveState, { spec }: PersistentVolume): boolean {
  const { name, uid = claim.uid } = spec?.claimRef ?? {};
  return claim.ownerReferences !== undefined && name === claim.name && uid !== claim.uid;
}

function releaseOriginal({ journal, users }: MoveState, claim: PersistentVolumeClaim): Step | undefined {
  const held = hasFinalizer(claim, MOVE_FINALIZER);
  if (!isTerminating(claim)) return held ? { name: 'keepClaim', claim } : undefined;
  if (hasFinalizer(claim, PROTECTION)) return awaitPods(users);
  const other = claim.metadata.finalizers?.find((finalizer) => finalizer !== MOVE_FINALIZER);
  if (other) return blocked(`the finalizer ${other} holds the old claim`);
  const changed =
    JSON.stringify({ ...journal.claim, ...keptMetadataOf(claim) }) !== JSON.stringify(journal.claim);
  return { name: changed || !journal.managers ? 'recordMetadata' : 'removeFinalizer', claim };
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
