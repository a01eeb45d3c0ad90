import { clipped, durationText, isTerminating, type Job, type Pod } from '@stowage/reconcile';
import { pointsAt } from '../volumes.ts';
import { meet, reachOfVolume } from './checks/topology.ts';
import { fills } from './copy-job.ts';
import type { Scene } from './observe.ts';

const REASON_BYTES = 400;

/**
 * Why the copy can no longer be trusted, or can no longer succeed. That someone has deleted the old volume is no such
 * reason: it stays until the move ends, and then the copy is all that is left.
 */
export function whySpoiled(scene: Scene): string | undefined {
  const { volume, journal, source, target, newVolume, job, nodes } = scene;
  if (![journal.claim.uid, source?.metadata.uid].includes(volume.spec?.claimRef?.uid ?? ''))
    return `volume ${volume.metadata.name} was taken from the move`;
  if ([source, target, newVolume].some((part) => part && isTerminating(part)))
    return 'someone deleted a temporary claim or the new volume';
  if (target?.status?.phase === 'Lost' || (job && !(target && fills(job, target))))
    return 'the new volume was taken from the move';
  if (newVolume && nodes && !meet(nodes, reachOfVolume(volume), reachOfVolume(newVolume)))
    return 'no node reaches both the old volume and the new one';
  return job && whyFailed(job, scene);
}

function whyFailed(job: Job, { journal, copyPods }: Scene): string | undefined {
  // `FailureTarget` comes first, while the pod that can tell why is still there.
  const failure = conditionOf(job, 'FailureTarget') ?? conditionOf(job, 'Failed');
  if (!failure) return undefined;
  if (failure.reason === 'DeadlineExceeded') {
    const last = journal.note ? ` (${journal.note.text})` : '';
    return clipped(
      `the copy did not finish within ${durationText(journal.copier.deadlineSeconds)}${last}`,
      REASON_BYTES,
    );
  }
  const words = copyPods.map(lastWordsOf).findLast(Boolean) ?? failure.message ?? failure.reason;
  return clipped(`the copy failed: ${String(words)}`, REASON_BYTES);
}

function lastWordsOf({ status }: Pod): string | undefined {
  const ended = status?.containerStatuses?.[0]?.state?.terminated;
  return ended?.message?.trim().split('\n').at(-1) ?? ended?.reason;
}

function conditionOf({ status }: Job, type: string): { reason?: string; message?: string } | undefined {
  return status?.conditions?.find((condition) => condition.type === type && condition.status === 'True');
}

/** The Job has filled and verified this very volume, and nothing writes to it any more. */
export function isVerified({ job, target, newVolume, copyPods }: Scene): boolean {
  if (!job || !target || !newVolume) return false;
  return conditionOf(job, 'Complete') !== undefined && pointsAt(newVolume, target) && !copyPods.some(isLive);
}

export function isLive({ status }: Pod): boolean {
  return status?.phase !== 'Succeeded' && status?.phase !== 'Failed';
}

/** Whether any of the pod's containers has run, and so may have written. */
export function hasStarted({ status }: Pod): boolean {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])].some(
    ({ state, lastState }) => state?.running ?? (state?.terminated ?? lastState?.terminated)?.containerID,
  );
}

/** Why the Job's pod does not run, where Kubernetes says. */
export function holdUpOf(copyPods: readonly Pod[]): string | undefined {
  const { conditions, containerStatuses } = copyPods.find(isLive)?.status ?? {};
  const unscheduled = conditions?.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  const waiting = containerStatuses?.[0]?.state?.waiting;
  const why = unscheduled?.message ?? waiting?.message;
  // The scheduler words this as a failure, though most moves pass through it.
  if (why?.includes('unbound immediate PersistentVolumeClaims')) return 'its pod waits for its volumes';
  return why && clipped(`its pod has not started: ${why}`, REASON_BYTES);
}
