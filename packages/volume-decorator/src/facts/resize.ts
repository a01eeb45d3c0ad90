import { isLarger, sizeOf } from '@stowage/claims';
import type { PersistentVolumeClaim } from '@stowage/reconcile';

type Condition = NonNullable<NonNullable<PersistentVolumeClaim['status']>['conditions']>[number];

/** An expansion that has not ended. */
export interface Resize {
  /** Whose turn it is: the driver's resizer, or the kubelet. Absent until the resizer takes it up. */
  party: 'controller' | 'node' | undefined;
  since: string | undefined;
  /** The driver's words, or else the name of the failed state. */
  error: string | undefined;
}

export function resizeOf(claim: PersistentVolumeClaim): Resize | undefined {
  const { spec, status } = claim;
  const stage = status?.allocatedResourceStatuses?.['storage'] ?? '';
  const failure = holding(claim, 'NodeResizeError', 'ControllerResizeError');
  const step = holding(claim, 'FileSystemResizePending', 'Resizing');
  const state = failure?.type ?? (stage || step?.type);
  const capacity = status?.capacity?.['storage'];
  if (!state && !(capacity && isLarger(sizeOf(spec), capacity))) return undefined;
  return {
    party: state === undefined ? undefined : /^(Node|FileSystem)/.test(state) ? 'node' : 'controller',
    since: step?.lastTransitionTime,
    error: failure?.message ?? (failure || /(Infeasible|Failed)$/.test(stage) ? stage : undefined),
  };
}

export function modifyErrorOf(claim: PersistentVolumeClaim): string | undefined {
  const failure = holding(claim, 'ModifyVolumeError');
  const isInfeasible = claim.status?.modifyVolumeStatus?.status === 'Infeasible';
  return failure?.message ?? failure?.type ?? (isInfeasible ? 'Infeasible' : undefined);
}

/** The first of these types that is true. */
function holding({ status }: PersistentVolumeClaim, ...types: string[]): Condition | undefined {
  const conditions = status?.conditions?.filter(({ status }) => status === 'True') ?? [];
  return types.flatMap((type) => conditions.filter((condition) => condition.type === type))[0];
}
