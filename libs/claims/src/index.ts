export { growClaim, growthOf, resizeRefusalOf, type Growth } from './grow.ts';
export { bytesOf, isLarger, sizeProblem } from './quantity.ts';
export { isUnprovisioned, missingFor, unboundAccess } from './unbound.ts';
export { asClaimUser, ClaimUsers, holdersOf, mountOf, usersByClaim, type ClaimUser } from './users.ts';
export { isProvisioned, sharesStorage, storageKeyOf } from './storage.ts';
export {
  claimSpecFor,
  handOver,
  isParked,
  lastClaimOf,
  parkVolume,
  pointsAt,
  retainVolume,
} from './volumes.ts';
export { splitOrdinal, templateUses, workloadsNaming } from './workloads/uses.ts';
export { Workloads, type Workload } from './workloads/workload.ts';
export { copierFlags, copierFrom, DEFAULT_COPY_IMAGE, type Copier } from './migrate/copier.ts';
export { isMarkedByMove, moveSummaryOf, type MoveSummary } from './migrate/summary.ts';
export { movedUidOf } from './migrate/temporary.ts';
export { abandonedClaims } from './owned/abandoned.ts';
export { claimMoves } from './owned/moves.ts';
export { claimPolicyOf, type ClaimPolicy } from './owned/policy.ts';
export { claimsNeeds, reconcileClaims, type ClaimsRequest } from './owned/reconcile-claims.ts';
export { DEFAULT_MAX_RETAINED_VOLUMES } from './owned/retained.ts';
export { ClaimReport, outcomeOfClaims, type ClaimState } from './owned/report.ts';
export { classNameOf, isOutdated, originMarks, type ClaimSpec } from './spec.ts';
export type { InvalidClaim, WantedClaim } from './owned/wanted.ts';
