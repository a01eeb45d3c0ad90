import { conditionOf, type Job } from '@stowage/reconcile';
import { pointsAt } from '../../core/volumes.ts';
import { bindsLate } from '../checks/driver.ts';
import { missedDeadline } from '../copy-state.ts';
import { isLocked, lendOldVolume } from '../lock.ts';
import type { MoveState } from '../observe.ts';
import { containersOf, isFinished, terminationMessageOf, whyPending } from '../pod-status.ts';
import { nextRemoval } from '../removal.ts';
import { awaitPods, failure, wait, type Step } from '../steps.ts';
import { provideTarget, whyNoVolume } from '../target-claim.ts';
import { CHECK, fills } from './manifest.ts';

/** Lends both volumes to one Job, and commits once it has verified the copy. */
export function copyByJob(state: MoveState): Step {
  const { target, newVolume, storageClass, job, copyPods } = state;
  const failed = job && whyFailed(job, state);
  if (failed) return failure(failed);
  // A sender and a receiver that turned out not to suit.
  const before = nextRemoval({ pods: copyPods, unreadyNodes: state.unreadyNodes }) ?? provideTarget(state);
  if (before || !target) return before ?? wait();
  // Only a class that waits for the Job's pod keeps us from seeing the volume before the lock.
  if (!newVolume && !isLocked(state) && !bindsLate(storageClass)) return wait(whyNoVolume(state));
  const lending = lendOldVolume(state);
  if (lending) return lending;

  const running = copyPods.filter((pod) => !isFinished(pod));
  // If someone deleted the Job, its pod may still be writing.
  if (!job) return running.length > 0 ? awaitPods(running) : { name: 'startJob', target };
  if (newVolume && pointsAt(newVolume, target) && holds(job, 'Complete') && running.length === 0)
    return { name: 'commit', volume: newVolume };
  return wait((newVolume ? undefined : whyNoVolume(state)) ?? whyPending(running[0], "the Job's pod"));
}

function whyFailed(job: Job, { journal, copyPods }: MoveState): string | undefined {
  // `FailureTarget` comes first, while the pod that can tell why is still there.
  const condition = holds(job, 'FailureTarget') ?? holds(job, 'Failed');
  if (!condition) return undefined;
  if (condition.reason === 'DeadlineExceeded') return missedDeadline(journal);
  const words = copyPods.map(terminationMessageOf).findLast(Boolean) ?? condition.message ?? condition.reason;
  return `the copy failed: ${String(words)}`;
}

/** Whether the Job has looked at the new volume, and gone on. */
export function hasJobChecked({ job, target, copyPods }: MoveState): boolean {
  if (!job || !target || !fills(job, target)) return false;
  const checks = copyPods.flatMap(containersOf).filter(({ name }) => name === CHECK);
  return (
    holds(job, 'Complete') !== undefined || checks.some(({ state }) => state?.terminated?.exitCode === 0)
  );
}

function holds(job: Job, type: string): { reason?: string; message?: string } | undefined {
  const condition = conditionOf(job, type);
  return condition?.status === 'True' ? condition : undefined;
}
