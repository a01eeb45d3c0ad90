// `@stowage/claims`, for this repository: all of the public `stowage/claims`, and parts that are free to change.
export * from './index.ts';

export { namesOf } from './core/in-use.ts';
export { HOME_POOL, HOME_USER, MIGRATED_FROM, MOVE_FINALIZER, RETAINED_BY } from './core/keys.ts';
export { isOutdated, originMarks, sizeOf, specOf } from './core/spec.ts';
export { isProvisioned, storageKeyOf } from './core/storage.ts';
export { isUnprovisioned, missingFor, unboundAccess, VolumeAttributesClass } from './core/unbound.ts';

export { ownersOf, topLevelOf, topLevelOfPod, type Owners, type TopLevel } from './workloads/owners.ts';
export { cachedWorkloadsNaming, templateUses, workloadsNaming } from './workloads/uses.ts';
export { Workloads, type Workload } from './workloads/workload.ts';

export type { Progress } from './copier/contract.ts';
export { advance, progressOfMove } from './migrate/advance.ts';
export { evictionRefusalOf, PodDisruptionBudget, whyNotEvict } from './migrate/checks/eviction.ts';
export { ResourceQuota } from './migrate/checks/quota.ts';
export type { Refusal } from './migrate/checks/refusal.ts';
export { unreadyNodesOf } from './migrate/cluster-facts.ts';
export type { CopierValues } from './migrate/copier-flags.ts';
export { isLive, type Journal } from './migrate/journal-schema.ts';
export { liveMove, openMove, openMoves, type Move } from './migrate/journal.ts';
export { isLocked } from './migrate/lock.ts';
export type { Intent, MoveState } from './migrate/observe.ts';
export { isAt } from './migrate/placement/place.ts';
export { planMove, type PlannedMove } from './migrate/plan.ts';
export { isReady } from './migrate/pod-status.ts';
export { graceSecondsOf } from './migrate/pods/writers.ts';
export { progressOfCopy } from './migrate/pods/progress.ts';
export { nextLeftover } from './migrate/leftovers.ts';
export { performRemoval, type Removal } from './migrate/removal.ts';
export type { Step } from './migrate/steps.ts';
export { isMarkedByMove, moveSummaryOf, type MoveSummary } from './migrate/summary.ts';
export { movedUidOf, refTo, volumeSpecOf } from './migrate/temporary.ts';

export { DEFAULT_MAX_RETAINED_VOLUMES } from './owned/retained.ts';
