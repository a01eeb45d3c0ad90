import { openMove } from '../migrate/journal.ts';
import { hasFinalizer, type PersistentVolumeClaim } from '@stowage/reconcile';
import { MADE_FROM, MIGRATION_FAILED, MOVE_FINALIZER } from '../core/keys.ts';
import { podsUsing } from '../core/in-use.ts';
import { isLive } from '../migrate/journal-schema.ts';
import { fingerprint } from '../core/spec.ts';
import { progressOfMove } from '../migrate/advance.ts';
import { liveSource } from '../migrate/plan-source.ts';
import { planMove } from '../migrate/plan.ts';
import { cachedMove, liveMove, type Move } from '../migrate/journal.ts';
import { failureOn } from '../migrate/successor.ts';
import { kindNameOf, madeFrom, manifestFor, type MetadataPatch } from './metadata.ts';
import { announce, cachedClaim, confirmChange, type OwnerContext } from './owner-context.ts';
import { reportOn, type ClaimReport } from './report.ts';
import { whyNotRetain } from './retained.ts';
import type { WantedClaim } from './wanted.ts';

/** Opens the journal of a move, which `claimMoves` then carries out. Every check comes before that one write. */
export async function migrate(
  scope: OwnerContext,
  claim: PersistentVolumeClaim,
  wanted: WantedClaim,
): Promise<ClaimReport> {
  const { name, field } = wanted;
  const { api, copier, owner } = scope;
  const refused = (why: string): ClaimReport =>
    reportOn(claim, 'MigrationRefused', `Claim ${name} differs from ${field}, but is not moved: ${why}`);
  const wish = fingerprint(wanted.spec);
  const failure = failureOn(claim);
  if (failure?.wish === wish) {
    const message = `Claim ${name} is back on its old volume, since ${failure.reason}. To try again, change ${field}, or remove the claim's annotation ${MIGRATION_FAILED}`;
    return reportOn(claim, 'MigrationFailed', message);
  }
  if (!copier) return refused('this operator has been given no namespace for copies (--copy-namespace)');
  if (madeFrom(claim, wanted))
    return refused('it was made from this very spec, so the cluster would make the same of a new one');
  const excess = whyNotRetain(scope.cache, claim, scope.maxRetainedVolumes);
  if (excess) return refused(excess);

  const plan = await planMove(liveSource(api), {
    claim,
    copier,
    spec: manifestFor(wanted, owner).spec ?? {},
    annotations: { [MADE_FROM]: wish },
    owner: { kind: kindNameOf(owner.kind), name: owner.object.metadata.name, wish },
  });
  if ('refusal' in plan) return refused(plan.refusal.text);
  const waits = !isLive(plan.journal);
  const pods = waits && (await podsUsing(scope, claim, ({ nodeName }) => nodeName !== undefined));
  const offline = copier.live && plan.whyOffline ? `. It is not copied ahead, since ${plan.whyOffline}` : '';
  if (pods) return reportOn(claim, 'InUse', `Claim ${name} is moved once these are gone: ${pods}${offline}`);
  await confirmChange(scope, claim, wanted);
  return reportOnMove(scope, await openMove(api, plan));
}

/** The report on a claim that is in mid-move, whoever moves it. Nothing else may be done to it, or under its name. */
export async function underway(scope: OwnerContext, name: string): Promise<ClaimReport | undefined> {
  const ref = { namespace: scope.owner.object.metadata.namespace, name };
  const claim = cachedClaim(scope, name);
  // The name is free for a moment in each move. Only the server can say that this is not that moment.
  const doubtful = !claim || hasFinalizer(claim, MOVE_FINALIZER);
  const move = cachedMove(scope.cache, ref) ?? (doubtful ? await liveMove(scope.api, ref) : undefined);
  return move && reportOnMove(scope, move);
}

function reportOnMove(scope: OwnerContext, { journal }: Move): ClaimReport {
  const report = { name: journal.claim.name, message: progressOfMove(journal) };
  if (journal.note?.blocked) return { ...report, state: 'MigrationBlocked' };
  if (journal.note?.inUse) return { ...report, state: 'InUse' };
  announce(scope, 'Migrating', report.message);
  return { ...report, state: 'Migrating' };
}

/** A failure counts only until the spec changes, if only for a while. */
export function failureReset(claim: PersistentVolumeClaim, { spec }: WantedClaim): MetadataPatch {
  const failure = failureOn(claim);
  return failure && failure.wish !== fingerprint(spec) ? { annotations: { [MIGRATION_FAILED]: null } } : {};
}
