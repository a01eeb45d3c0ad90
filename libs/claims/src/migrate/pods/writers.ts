// A force-deleted pod is gone from the API at once, but runs on for its grace period. Its node would tell an offline
// move by letting go of the volume. The sender keeps it from doing so.
import { isTerminating, type Pod } from '@stowage/reconcile';
import { isLocked } from '../lock.ts';
import type { MoveState } from '../observe.ts';
import { hasStarted, isFinished } from '../pod-status.ts';
import type { Step } from '../steps.ts';

/** A pod that stops well, but unseen, costs its workload this wait too. */
const MAX_GRACE_SECONDS = 60;
/** A kubelet grants this much in any case. */
const MIN_GRACE_SECONDS = 2;

/** How long a pod may run on after a forced deletion, as far as a move waits for that. */
export function graceSecondsOf({ spec }: Pod): number {
  return Math.min(Math.max(spec?.terminationGracePeriodSeconds ?? 0, MIN_GRACE_SECONDS), MAX_GRACE_SECONDS);
}

/** The workload's pods that have the volume mounted, and are to stay. */
function writersAmong(users: readonly Pod[]): Pod[] {
  return users.filter((pod) => hasStarted(pod) && !isFinished(pod) && !isTerminating(pod));
}

/** The pods on whose node the sender may be. One that has not started may be waiting for the volume to come over. */
export function hostsOf(users: readonly Pod[]): Pod[] {
  const writers = writersAmong(users);
  return writers.length > 0 ? writers : users.filter((pod) => !isFinished(pod));
}

/** Keeps in the journal whether pods run, and whether they went without being seen to stop. */
export function trackWriters(state: MoveState): Step | undefined {
  const { journal, users, intent, now } = state;
  // An eviction leaves the pod in the API until it has stopped.
  if (intent.evict && isLocked(state)) return undefined;
  const writing = writersAmong(users);
  const graceSeconds = writing.length > 0 ? Math.max(...writing.map(graceSecondsOf)) : undefined;
  const { graceSeconds: before, quietAt } = journal.writers ?? {};
  if (graceSeconds === before) return undefined;
  const vanished = before !== undefined && !users.some(hasStarted);
  const writers = { graceSeconds, quietAt: vanished ? new Date(now + before * 1000).toISOString() : quietAt };
  return { name: 'recordFacts', facts: { writers } };
}
