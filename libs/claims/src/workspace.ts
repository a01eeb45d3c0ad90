// `@stowage/claims`, for this repository: all of the public `stowage/claims`, and parts that are free to change.
export * from './index.ts';

export { eraseVolume, harmedByErasing, isToBeReclaimed } from './core/erase.ts';
export { groupBy } from './core/group-by.ts';
export { growLimitOf, withGrowLimit } from './core/grow-limit.ts';
export { DEFAULT_HOME_GROWTH, homeOwnerOf, isHome, VDICLUSTER_PREFIX, type HomeOwner } from './core/homes.ts';
export { namesOf } from './core/in-use.ts';
export {
  COPYING,
  GROW_LIMIT,
  HOME_POOL,
  HOME_USER,
  JOURNAL,
  MADE_FROM,
  MIGRATED_FROM,
  MIGRATING,
  MOVE_FINALIZER,
  REMINDER,
  RESTORED_FROM,
  RETAINED_BY,
  TOPOLVM_LIMIT,
  UNWANTED,
} from './core/keys.ts';
export { Listing, type Reader } from './core/listing.ts';
export {
  LACKS_MANAGERS,
  lacksManagers,
  managersOf,
  restoredManagers,
  type Managers,
} from './core/managers.ts';
export { sizeFlag } from './core/size-flag.ts';
export {
  CLASS_ANNOTATION,
  differences,
  isOutdated,
  originMarks,
  presentSize,
  sizeOf,
  specOf,
} from './core/spec.ts';
export { diskOf, isFolderOfShare, isProvisioned, storageKeyOf } from './core/storage.ts';
export {
  isUnprovisioned,
  missingFor,
  SELECTED_NODE,
  unboundAccess,
  VolumeAttributesClass,
} from './core/unbound.ts';
export { PROTECTION } from './core/users.ts';
export { isBeingErased, isUnbindable, satisfies } from './core/volumes.ts';

export { templateFor, type ClaimTemplate, type Consumer } from './workloads/consumers.ts';
export { missingClaims, waitersIn, type MissingClaim, type WaitersFor } from './workloads/missing.ts';
export { OtherWorkloads } from './workloads/other-kinds.ts';
export { ownersOf, topLevelOf, topLevelOfPod, type Owners, type TopLevel } from './workloads/owners.ts';
export { cachedWorkloadsNaming, templateUses, workloadsNaming } from './workloads/uses.ts';
export { Workloads, type Workload } from './workloads/workload.ts';

export type { Progress } from './copier/contract.ts';
export { advance, progressOfMove } from './migrate/advance.ts';
export { allowTakenRoom, isRefusal } from './migrate/checks/admission.ts';
export {
  evictionRefusalOf,
  isReplaceable,
  PodDisruptionBudget,
  whyNotEvict,
} from './migrate/checks/eviction.ts';
export { quotaProblem, ResourceQuota } from './migrate/checks/quota.ts';
export type { Refusal } from './migrate/checks/refusal.ts';
export { STAGE, type Stage } from './migrate/companions.ts';
export type { CopierValues } from './migrate/copier-flags.ts';
export type { MoveRequest } from './migrate/draft.ts';
export { CoreEvent } from './migrate/events.ts';
export { standInFor } from './migrate/home.ts';
export { isLive, type Companion, type Journal } from './migrate/journal-schema.ts';
export { claimOf, journalOn, liveMove, openMove, openMoves, type Move } from './migrate/journal.ts';
export { nextLeftover } from './migrate/leftovers.ts';
export { isLocked } from './migrate/lock.ts';
export { stageOf } from './migrate/next-step.ts';
export type { Intent, MoveState, Rollback } from './migrate/observe.ts';
export { isAt, type Destination } from './migrate/placement/place.ts';
export { isTiedTo } from './migrate/placement/topology.ts';
export { listedSource, liveSource, type PlanSource } from './migrate/plan-source.ts';
export { planMove, type PlannedMove } from './migrate/plan.ts';
export { isReady } from './migrate/pod-status.ts';
export { NetworkPolicy } from './migrate/pods/manifests.ts';
export { progressOfCopy } from './migrate/pods/progress.ts';
export { graceSecondsOf } from './migrate/pods/writers.ts';
export { performRemoval, type Removal } from './migrate/removal.ts';
export { earlierMovesOf, endedMoveOn, retainedSince, type EndedMove } from './migrate/retained.ts';
export type { Step } from './migrate/steps.ts';
export { isMarkedByMove, moveSummaryOf, type MoveSummary } from './migrate/summary.ts';
export { movedUidOf, refTo, volumeSpecOf } from './migrate/temporary.ts';
export { planUndo } from './migrate/undo/plan.ts';

export { formerClaimOf, isGoing, isLeftByMove, Judge } from './released/judge.ts';

export { DEFAULT_MAX_RETAINED_VOLUMES } from './owned/retained.ts';
