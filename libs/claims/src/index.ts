// Claims and volumes
export { growClaim, growthOf, resizeRefusalOf, type Growth } from './core/grow.ts';
export { bytesOf, isLarger, sizeProblem } from './core/quantity.ts';
export { classNameOf, type ClaimSpec } from './core/spec.ts';
export { sharesStorage } from './core/storage.ts';
export { asClaimUser, ClaimUsers, holdersOf, mountOf, usersByClaim, type ClaimUser } from './core/users.ts';
export {
  claimSpecFor,
  handOver,
  isParked,
  lastClaimOf,
  parkVolume,
  pointsAt,
  retainVolume,
} from './core/volumes.ts';

// An owner's claims
export { copierFlags, copierFrom } from './migrate/copier-flags.ts';
export { DEFAULT_COPY_IMAGE, type Copier } from './migrate/copier.ts';
export { abandonedClaims } from './owned/abandoned.ts';
export { claimMoves } from './owned/moves.ts';
export { claimPolicyOf, type ClaimPolicy } from './owned/policy.ts';
export { claimsNeeds, reconcileClaims, type ClaimsRequest } from './owned/reconcile-claims.ts';
export { ClaimReport, outcomeOfClaims, type ClaimState } from './owned/report.ts';
export type { InvalidClaim, WantedClaim } from './owned/wanted.ts';
