import { movedUidOf, type MoveSummary } from '@stowage/claims';
import { indexBy, keyOf, refOf, type Cache, type Ref } from '@stowage/reconcile';
import type { Claim } from './facts/claim.ts';
import type { Unclaimed } from './facts/unclaimed.ts';
import { Volumes, type Volume } from './facts/volume.ts';

const movesByClaim = indexBy(Volumes, ({ move }) => move && [keyOf(move.claim), move.claim.uid]);

/** The open move of the claim of this name, or the one whose temporary claim it is. */
export function moveOf({ metadata }: Claim, cache: Cache): MoveSummary | undefined {
  return cache.find(movesByClaim, movedUidOf(metadata.name) ?? keyOf(metadata))[0]?.move;
}

export function isBeingMoved(claim: Ref, cache: Cache): boolean {
  return cache.find(movesByClaim, keyOf(claim)).length > 0;
}

/** The volumes without a claim, but for those that a move has between two claims. */
export function unclaimedIn(cache: Cache): (Volume & { unclaimed: Unclaimed })[] {
  return cache.list(Volumes).flatMap((volume) => {
    const { move, unclaimed } = volume;
    const uid = unclaimed?.formerClaim && movedUidOf(refOf(unclaimed.formerClaim).name);
    const isMoving = move !== undefined || (uid && cache.find(movesByClaim, uid).length > 0);
    return unclaimed && !isMoving ? { ...volume, unclaimed } : [];
  });
}
