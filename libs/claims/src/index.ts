export { growClaim, growthOf, type Growth } from './grow.ts';
export { bytesOf, isLarger, sizeProblem } from './quantity.ts';
export {
  asClaimUser,
  ClaimUsers,
  holdersOf,
  mountOf,
  usersByClaim,
  type ClaimMount,
  type ClaimUser,
} from './users.ts';
export { claimSpecFor, handOver, pointsAt, retainVolume } from './volumes.ts';
