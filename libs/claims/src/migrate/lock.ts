import {
  hasFinalizer,
  isTerminating,
  someOf,
  type PersistentVolumeClaim,
  type Pod,
} from '@stowage/reconcile';
import { namesOf } from '../core/in-use.ts';
import { MOVE_FINALIZER } from '../core/keys.ts';
import { asClaimUser, PROTECTION } from '../core/users.ts';
import { pointsAt } from '../core/volumes.ts';
import { evicteesOf, whyNotEvict } from './checks/eviction.ts';
import type { MoveState } from './observe.ts';
import { hasStarted } from './pod-status.ts';
import { awaitPods, blocked, wait, type Step } from './steps.ts';
import { sourceClaimFor } from './temporary.ts';

export function originalIn({ claim, journal }: MoveState): PersistentVolumeClaim | undefined {
  return claim?.metadata.uid === journal.claim.uid ? claim : undefined;
}

/** Deleted but held by our finalizer, the claim keeps its name, and the scheduler places no new pod on it. */
export function isLocked(state: MoveState): boolean {
  const claim = originalIn(state);
  return !claim || isTerminating(claim);
}

/** The old volume no longer points at the claim, so no kubelet mounts it under that name. */
export function isUnbound({ volume, journal }: MoveState): boolean {
  return volume.spec?.claimRef?.uid !== journal.claim.uid;
}

/** Locks the claim, which cannot be undone, once nothing stands in the way of getting its pods off it. */
export function lock(state: MoveState): Step | undefined {
  const claim = originalIn(state);
  if (!claim || isTerminating(claim)) return undefined;
  const waiting = awaitLock(state, claim);
  // While it waits, a deletion of the claim is its owner's.
  const locked = waiting === undefined;
  if (locked !== (state.journal.locked ?? false)) return { name: 'recordFacts', facts: { locked } };
  return waiting ?? { name: hasFinalizer(claim, MOVE_FINALIZER) ? 'deleteOriginal' : 'addFinalizer', claim };
}

function awaitLock(state: MoveState, { metadata }: PersistentVolumeClaim): Step | undefined {
  const { journal, users, intent } = state;
  const other = metadata.finalizers?.find((name) => name !== PROTECTION && name !== MOVE_FINALIZER);
  if (other) return blocked(`the finalizer ${other} would keep the name from passing to a new claim`);
  // A workload that is between two pods counts as running.
  const hold = intent.hold && (users.length > 0 || journal.writers) ? wait(intent.hold) : undefined;
  return (users.length > 0 ? (awaitEviction(state) ?? awaitVanished(state)) : awaitNodes(state)) ?? hold;
}

function awaitEviction(state: MoveState): Step | undefined {
  const { users, intent, evictionRefusal } = state;
  if (!intent.evict)
    return { name: 'wait', note: { text: `it goes on once these are gone: ${named(users)}`, inUse: true } };
  const why = whyNotEvict(state);
  if (why) return why.lasts ? blocked(why.text) : wait(why.text);
  return evictionRefusal ? blocked(`its pods cannot be evicted: ${evictionRefusal}`) : undefined;
}

/** After the lock. A pod that only waits on its node is evicted too, since it holds the claim. */
export function clearPods(state: MoveState): Step {
  const { users, evictionRefusal } = state;
  const pods = evicteesOf(state);
  if (pods.length > 0 && !evictionRefusal) return { name: 'evict', pods };
  if (users.every(isTerminating)) return awaitPods(users);
  const why = evictionRefusal ? `. They cannot be evicted: ${evictionRefusal}` : '';
  return blocked(
    `the claim is locked, and stays so, after an abort too, until these are gone: ${named(users)}${why}`,
  );
}

function named(pods: readonly Pod[]): string {
  return namesOf(pods.map(asClaimUser));
}

/** Once nothing should mount the claim. A pod that was placed on a node since then only waits. */
export function rollBackIfUsed({ users }: MoveState): Step | undefined {
  const started = users.filter(hasStarted);
  return started.length > 0
    ? { name: 'rollBack', reason: `${named(started)} began to use the claim`, failed: false }
    : undefined;
}

export function awaitVanished({ journal, intent, now }: MoveState): Step | undefined {
  return now < Date.parse(journal.writers?.quietAt ?? '') || now < (intent.quietAt ?? 0)
    ? wait('a pod has gone without being seen to stop, so it waits for its grace period')
    : undefined;
}

export function awaitNodes({ heldBy = [], volume }: MoveState): Step | undefined {
  return heldBy.length > 0
    ? wait(`volume ${volume.metadata.name} is still attached to ${someOf(heldBy)}`)
    : undefined;
}

/** Locks the claim, and waits until Kubernetes has let go of it and of its volume. */
export function releaseOldVolume(state: MoveState): Step | undefined {
  const claim = originalIn(state);
  return (
    lock(state) ??
    (claim && hasFinalizer(claim, PROTECTION) ? clearPods(state) : undefined) ??
    rollBackIfUsed(state) ??
    awaitNodes(state)
  );
}

/** For an offline copy: binds the released volume to `source`. */
export function lendOldVolume(state: MoveState): Step | undefined {
  const { journal, volume, source } = state;
  return (
    releaseOldVolume(state) ??
    (source ? undefined : { name: 'createTemporary', claim: sourceClaimFor(journal) }) ??
    (source && !pointsAt(volume, source) ? { name: 'bindTemporary', volume, claim: source } : undefined)
  );
}
