import { conditionOf, type Pod } from '@stowage/reconcile';

type ContainerStatus = NonNullable<NonNullable<Pod['status']>['containerStatuses']>[number];

export function containersOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

export function exitCodesOf(pod: Pod): number[] {
  return containersOf(pod).flatMap(({ state }) => state?.terminated?.exitCode ?? []);
}

export function isFinished({ status }: Pod): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed';
}

/** Of a pod with one container, which ends a moment before its phase does. */
export function hasEnded(pod: Pod): boolean {
  return isFinished(pod) || exitCodesOf(pod).length > 0;
}

export function isReady(pod: Pod): boolean {
  return conditionOf(pod, 'Ready')?.status === 'True';
}

/** Whether any of the pod's containers has run, and so may have written. */
export function hasStarted(pod: Pod): boolean {
  return containersOf(pod).some(
    ({ state, lastState }) => state?.running ?? (state?.terminated ?? lastState?.terminated)?.containerID,
  );
}

/** The last words of a container that has failed. A sender's lines of progress are none. */
export function terminationMessageOf(pod: Pod): string | undefined {
  const ended = containersOf(pod).find(({ state }) => state?.terminated?.exitCode)?.state?.terminated;
  const lines = ended?.message?.trim().split('\n');
  return lines?.findLast((line) => !line.endsWith('}')) ?? ended?.reason;
}

/** Why a copying pod does not run, where Kubernetes says. */
export function whyPending(pod: Pod | undefined, subject: string): string | undefined {
  if (!pod) return undefined;
  const scheduled = conditionOf(pod, 'PodScheduled');
  const waiting = containersOf(pod).map(({ state }) => state?.waiting?.message);
  const why = (scheduled?.status === 'False' ? scheduled.message : undefined) ?? waiting.find(Boolean);
  // The scheduler words this as a failure, though most moves pass through it.
  if (why?.includes('unbound immediate PersistentVolumeClaims')) return `${subject} waits for its volumes`;
  return why && `${subject} has not started: ${why}`;
}
