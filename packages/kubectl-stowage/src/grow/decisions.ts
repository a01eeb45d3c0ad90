import { classNameOf, growthOf, isLarger, isMarkedByMove, resizeRefusalOf } from '@stowage/claims';
import {
  conditionOf,
  isTerminating,
  type PersistentVolumeClaim,
  type StorageClass,
} from '@stowage/reconcile';
import type { Subject } from '../selection/subject.ts';

/** What is to grow, and to which size. */
export type Aim = Subject & { namespace: string; template: string | undefined; size: string };

/** What `-o json` prints of a claim. `AwaitsMount`: the volume has grown, and its file system does when a pod mounts it. */
export interface Result {
  outcome: 'Planned' | 'Unchanged' | 'Refused' | 'Grown' | 'AwaitsMount' | 'Failed';
  reason?: string;
  /** Only a move can make it larger. */
  needsMove?: boolean;
}

export interface Row {
  claim: PersistentVolumeClaim;
  result: Result;
}

export function verdictOn(
  claim: PersistentVolumeClaim,
  size: string,
  storageClass: StorageClass | undefined,
): Result {
  const growth = growthOf(claim, size, storageClass);
  if (growth === 'enough') return { outcome: 'Unchanged' };
  if (isMarkedByMove(claim)) return { outcome: 'Refused', reason: 'it is being moved' };
  if (isTerminating(claim)) return { outcome: 'Refused', reason: 'it is being deleted' };
  if (growth === 'unbound')
    return { outcome: 'Refused', reason: 'it has no volume yet, and Kubernetes resizes only a bound claim' };
  if (growth !== 'fixed') return { outcome: 'Planned' };
  const name = classNameOf(claim);
  const reason = storageClass
    ? `class ${name} does not allow expansion`
    : name
      ? `class ${name} is gone`
      : 'it has no class';
  return { outcome: 'Refused', reason, needsMove: true };
}

/** Whether the storage has done its part. An earlier growth's state stays in the status until it takes this one up. */
export function hasVolumeGrown(claim: PersistentVolumeClaim, size: string): boolean {
  const { capacity, allocatedResources, allocatedResourceStatuses } = claim.status ?? {};
  if (!isLarger(size, capacity?.['storage'])) return true;
  const stage = allocatedResourceStatuses?.['storage'];
  const awaitsNode = stage
    ? stage.startsWith('NodeResize')
    : conditionOf(claim, 'FileSystemResizePending') !== undefined;
  return (
    awaitsNode &&
    !isLarger(size, allocatedResources?.['storage'] ?? claim.spec?.resources?.requests?.['storage'])
  );
}

/** `undefined` while there is something to wait for. */
export function endOf(
  claim: PersistentVolumeClaim | undefined,
  size: string,
  { isMounted }: { isMounted: boolean },
): Result | undefined {
  if (!claim) return { outcome: 'Failed', reason: 'someone has deleted it' };
  if (!isLarger(size, claim.status?.capacity?.['storage'])) return { outcome: 'Grown' };
  const refusal = resizeRefusalOf(claim);
  if (refusal) return { outcome: 'Failed', reason: `the storage refuses: ${refusal}` };
  return !isMounted && hasVolumeGrown(claim, size) ? { outcome: 'AwaitsMount' } : undefined;
}
