import { clipped, durationText, isTerminating, type Job, type Pod } from '@stowage/reconcile';
import { isFinal } from '../core/driver-errors.ts';
import { SELECTED_NODE } from '../core/unbound.ts';
import { pointsAt } from '../core/volumes.ts';
import { meet, reachOfVolume } from './checks/topology.ts';
import { CHECK, fills } from './copy-job.ts';
import { EXIT_NOT_EMPTY } from './copy-script.ts';
import type { Journal } from './journal-schema.ts';
import type { MoveState } from './observe.ts';
import { isReservedFor } from './temporary.ts';

const REASON_BYTES = 400;

type ContainerStatus = NonNullable<NonNullable<Pod['status']>['containerStatuses']>[number];

/**
 * Why the copy can no longer be trusted, or can no longer succeed. That someone has deleted the old volume is no such
 * reason: it stays until the move ends, and then the copy is all that is left.
 */
export function whyCopyFailed(state: MoveState): string | undefined {
  const { volume, journal, source, target, newVolume, job, nodes, sharesWith, provisioningFailure } = state;
  if (![journal.claim.uid, source?.metadata.uid].includes(volume.spec?.claimRef?.uid ?? ''))
    return whyOldVolumeWasTaken(state);
  if ([source, target, newVolume].some((part) => part && isTerminating(part)))
    return 'someone deleted a temporary claim or the new volume';
  if (wasNewVolumeTaken(state)) return 'the new volume was taken from the move';
  if (provisioningFailure && isFinal(provisioningFailure))
    return `the driver refuses the new volume: ${provisioningFailure}`;
  if (sharesWith) return `the new volume and volume ${sharesWith} are one folder`;
  if (newVolume && nodes && !meet(nodes, reachOfVolume(volume), reachOfVolume(newVolume)))
    return 'no node reaches both the old volume and the new one';
  return job ? whyFailed(job, state) : whyNotProvisioned(state);
}

function whyOldVolumeWasTaken({ journal, volume }: MoveState): string {
  if (isReservedFor('source', journal, volume))
    return 'the temporary claim of the old volume was deleted or restored';
  return volume.spec?.claimRef?.name === journal.claim.name
    ? 'the claim was restored from a backup, or made anew'
    : `volume ${volume.metadata.name} was taken from the move`;
}

function wasNewVolumeTaken({ journal, target, newVolume, job }: MoveState): boolean {
  if (target?.status?.phase === 'Lost' || (job && !(target && fills(job, target)))) return true;
  if (!journal.target.volume) return false;
  return !newVolume || !(isReservedFor('new', journal, newVolume) || (target && pointsAt(newVolume, target)));
}

function whyNotProvisioned({ journal, provisioning: claim, now }: MoveState): string | undefined {
  if (!claim || journal.target.volume) return undefined;
  if (isTerminating(claim)) return 'someone deleted a temporary claim';
  if (claim.spec?.volumeName) return undefined;
  // That is how a provisioner asks for another node.
  const node = journal.target.provisioning?.node;
  if (node && !claim.metadata.annotations?.[SELECTED_NODE])
    return `the provisioner has no room for node ${node}`;
  const late = now - Date.parse(claim.metadata.creationTimestamp) > journal.copier.deadlineSeconds * 1000;
  return late ? missedDeadline(journal) : undefined;
}

function missedDeadline({ copier, note }: Journal): string {
  const last = note ? ` (${note.text})` : '';
  return clipped(
    `the copy did not finish within ${durationText(copier.deadlineSeconds)}${last}`,
    REASON_BYTES,
  );
}

function whyFailed(job: Job, { journal, copyPods }: MoveState): string | undefined {
  // `FailureTarget` comes first, while the pod that can tell why is still there.
  const failure = conditionOf(job, 'FailureTarget') ?? conditionOf(job, 'Failed');
  if (!failure) return undefined;
  if (failure.reason === 'DeadlineExceeded') return missedDeadline(journal);
  const words = copyPods.map(terminationMessageOf).findLast(Boolean) ?? failure.message ?? failure.reason;
  return clipped(`the copy failed: ${String(words)}`, REASON_BYTES);
}

function terminationMessageOf(pod: Pod): string | undefined {
  const ended = containersOf(pod).find(({ state }) => state?.terminated?.exitCode)?.state?.terminated;
  return ended?.message?.trim().split('\n').at(-1) ?? ended?.reason;
}

function containersOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

/** Whether the copier found the new volume free of others' files. `undefined` if nothing shows that it has looked. */
export function foundEmpty({ job, target, newVolume, copyPods }: MoveState): boolean | undefined {
  const exits = copyPods
    .flatMap(containersOf)
    .map(({ name, state }) => ({ name, code: state?.terminated?.exitCode }));
  if (exits.some(({ code }) => code === EXIT_NOT_EMPTY)) return false;
  if (!job || !target || !newVolume || !fills(job, target) || !pointsAt(newVolume, target)) return undefined;
  return conditionOf(job, 'Complete') || exits.some(({ name, code }) => name === CHECK && code === 0)
    ? true
    : undefined;
}

function conditionOf({ status }: Job, type: string): { reason?: string; message?: string } | undefined {
  return status?.conditions?.find((condition) => condition.type === type && condition.status === 'True');
}

/** The Job has filled and verified this very volume, and nothing writes to it any more. */
export function isVerified({ job, target, newVolume, copyPods }: MoveState): boolean {
  if (!job || !target || !newVolume) return false;
  return conditionOf(job, 'Complete') !== undefined && pointsAt(newVolume, target) && !copyPods.some(isLive);
}

export function isLive({ status }: Pod): boolean {
  return status?.phase !== 'Succeeded' && status?.phase !== 'Failed';
}

/** Whether any of the pod's containers has run, and so may have written. */
export function hasStarted(pod: Pod): boolean {
  return containersOf(pod).some(
    ({ state, lastState }) => state?.running ?? (state?.terminated ?? lastState?.terminated)?.containerID,
  );
}

/** Why the Job's pod does not run, where Kubernetes says. */
export function whyWaiting(copyPods: readonly Pod[]): string | undefined {
  const pod = copyPods.find(isLive);
  const unscheduled = pod?.status?.conditions?.find(
    ({ type, status }) => type === 'PodScheduled' && status === 'False',
  );
  const why =
    unscheduled?.message ??
    (pod &&
      containersOf(pod)
        .map(({ state }) => state?.waiting?.message)
        .find(Boolean));
  // The scheduler words this as a failure, though most moves pass through it.
  if (why?.includes('unbound immediate PersistentVolumeClaims')) return "the Job's pod waits for its volumes";
  return why && clipped(`the Job's pod has not started: ${why}`, REASON_BYTES);
}
