import { isTerminating, PersistentVolumeClaim } from '@stowage/reconcile';
import { podsUsing } from '../core/in-use.ts';
import { UNWANTED } from '../core/keys.ts';
import { isOurs, ownership } from './metadata.ts';
import { underway } from './migrate.ts';
import { announce, cachedClaim, confirmOwner, mark, type OwnerContext } from './owner-context.ts';
import type { ClaimPolicy } from './policy.ts';
import { reportOn, type ClaimReport } from './report.ts';

/** Lets go of a claim that no entry wants. Resolves to nothing when there is nothing more to tell of it. */
export async function release(
  scope: OwnerContext,
  name: string,
  { unwantedClaims }: ClaimPolicy,
): Promise<ClaimReport | undefined> {
  const claim = cachedClaim(scope, name);
  if (!claim || !isOurs(claim, scope.owner)) return undefined;
  if (isTerminating(scope.owner.object)) return recordPolicy(scope, claim, unwantedClaims === 'Delete');
  const moving = await underway(scope, name);
  if (moving) return moving;
  const deleting = reportOn(claim, 'Deleting', `Claim ${name} is no longer wanted, and is being deleted`);
  if (isTerminating(claim)) return deleting;

  const marked = await mark(scope, claim, ownership(claim, scope.owner, 'unwanted'));
  if (unwantedClaims !== 'Delete') {
    const message = `Claim ${name} is no longer wanted. It is kept, and is used again if its entry returns`;
    if (!claim.metadata.labels?.[UNWANTED]) announce(scope, 'Retained', message);
    return reportOn(marked, 'Retained', message);
  }

  const pods = await podsUsing(scope, marked);
  if (pods) return reportOn(marked, 'InUse', `Claim ${name} is deleted once these are gone: ${pods}`);
  await confirmOwner(scope);
  await scope.api.delete(PersistentVolumeClaim, marked);
  announce(scope, 'Deleted', `Deleted claim ${name}, which is no longer wanted`);
  return cachedClaim(scope, name) && deleting;
}

/**
 * Stores the policy of an owner that is being deleted on the claim, for `abandonedClaims` to carry out. The owner cannot wait for
 * the pods: they are often its own dependents, which go only after it.
 */
async function recordPolicy(
  scope: OwnerContext,
  claim: PersistentVolumeClaim,
  condemned: boolean,
): Promise<undefined> {
  if (condemned) await confirmOwner(scope);
  await mark(scope, claim, ownership(claim, scope.owner, condemned ? 'condemned' : 'unwanted'));
}
