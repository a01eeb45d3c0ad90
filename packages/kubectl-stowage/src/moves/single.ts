// A command that is aimed at one claim by its name.
import { claimOf, isLive, liveMove, progressOfMove, type Move, type PlannedMove } from '@stowage/claims';
import {
  isTerminating,
  keyOf,
  PersistentVolume,
  PersistentVolumeClaim,
  UsageError,
} from '@stowage/reconcile';
import type { Conclusion } from '../run.ts';
import { drive } from './drive.ts';
import { removeLeftovers } from './leftovers.ts';
import { refusalText } from './objections.ts';
import { whyNotBegin } from './last-check.ts';
import type { ClaimRun, Plan, Result } from './run.ts';

const PATIENCE_SECONDS = 120;

/** What sets one such command apart. */
interface Command {
  /** Throws unless the unfinished move is the wanted one. Gives its aim. */
  resume: (move: Move) => string;
  /** Shows the plan, and asks. Resolves to the move, unless the claim is as it should be. */
  prepare: (hadLeftovers: boolean) => Promise<PlannedMove | undefined>;
}

export async function moveSingle(run: ClaimRun, command: Command): Promise<Conclusion> {
  const { failure, ...result } = await resultOf(run, command);
  return { json: { namespace: run.claim.namespace, claim: run.claim.name, ...result }, failure };
}

async function resultOf(run: ClaimRun, command: Command): Promise<Result> {
  const { api, flags, claim } = run;
  const unfinished = await liveMove(api, claim);
  if (unfinished) await resume(run, unfinished, command.resume(unfinished));
  const planned = unfinished ? undefined : await begin(run, command);
  const move = unfinished ?? planned;
  if (!move) return { outcome: 'Unchanged' };
  if (flags.dryRun)
    return {
      outcome: 'Planned',
      live: isLive(move.journal),
      oldVolume: move.volume.metadata.name,
      reason: planned?.whyOffline,
    };

  const plan = (): Promise<Plan> => Promise.resolve(planned);
  const results = await drive(run, [{ claim: claimOf(move.journal), unfinished, plan }], {
    plan,
    labelOf: ({ name }) => (move.journal.companions ? `${name}: ` : ''),
    patienceSeconds: PATIENCE_SECONDS,
  });
  const failure = [...results.values()].flatMap((result) => result.failure ?? []).join('. ');
  return { outcome: 'Unchanged', ...results.get(move.volume.metadata.name), failure };
}

async function begin(run: ClaimRun, command: Command): Promise<PlannedMove | undefined> {
  const { abort, dryRun, copyNamespace } = run.flags;
  const hadLeftovers = !dryRun && (await removeLeftovers(run, copyNamespace ?? run.claim.namespace));
  if (!abort) return command.prepare(hadLeftovers);
  if (hadLeftovers) return undefined;
  throw new Error(`Claim ${keyOf(run.claim)} has no unfinished move`);
}

/** The person agreed to this move when it began, and a workload may be waiting, so there is no question. */
async function resume({ api, flags, print }: ClaimRun, { journal }: Move, aim: string): Promise<void> {
  if (flags.abort && journal.phase === 'Committed') {
    const volume = await api.get(PersistentVolume, { name: journal.newVolume });
    if (volume && !isTerminating(volume))
      throw new UsageError(
        'The move is committed, and can only be finished. Run the command without --abort',
      );
  }
  print(`Found an unfinished move to ${aim}. ${progressOfMove(journal)}.`);
}

export async function claimIn({ api, claim: ref }: ClaimRun): Promise<PersistentVolumeClaim> {
  const claim = await api.get(PersistentVolumeClaim, ref);
  if (!claim) throw new Error(`There is no claim ${ref.name} in namespace ${ref.namespace}`);
  return claim;
}

/** Throws unless the move may begin. */
export async function vetted(run: ClaimRun, plan: NonNullable<Plan>): Promise<PlannedMove> {
  if ('refusal' in plan) throw cannotMove(run, refusalText(plan.refusal, run.flags));
  const why = await whyNotBegin(run, plan);
  if (why) throw cannotMove(run, why);
  return plan;
}

export function cannotMove({ claim }: ClaimRun, why: string): Error {
  return new Error(`Claim ${keyOf(claim)} cannot be moved: ${why}`);
}
