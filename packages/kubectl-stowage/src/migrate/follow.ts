import {
  advance,
  isLive,
  isLocked,
  isReady,
  namesOf,
  asClaimUser,
  progressOfMove,
  refTo,
  type Intent,
  type Journal,
  type Move,
  type MoveState,
  type Step,
} from '@stowage/claims';
import { keyOf, TerminalError } from '@stowage/reconcile';
import type { Eviction } from './downtime.ts';
import { Rounds } from './rounds.ts';
import type { Run } from './run.ts';
import { Stops } from './stops.ts';

const ABORTED = { reason: 'it was aborted', failed: true };
// A connection can break, and a quota takes a moment to notice that the old claim has gone.
const ERRORS_MS = 30_000;

/** How a move has ended. */
export interface Ending {
  /** As it last stood. */
  journal: Journal;
  expectedDowntime?: number;
  eviction?: Eviction;
}

/** Drives the move to its end, and tells of its progress. */
export async function follow(run: Run, move: Move): Promise<Ending> {
  const stops = new Stops(run);
  return drive(run, move, stops).finally(() => stops.end());
}

async function drive(run: Run, move: Move, stops: Stops): Promise<Ending> {
  const { api, flags, print } = run;
  const rounds = new Rounds(run);
  const told = new Set<string>();
  const tell = (line: string | undefined): void => {
    if (line && !told.has(line)) print(line);
    told.add(line ?? '');
  };
  let [steppedAt, workedAt] = [performance.now(), performance.now()];
  let [locked, eviction] = [false, undefined as Eviction | undefined];

  const intentFor = async (journal: Journal): Promise<Intent> => {
    if (!flags.abort) await rounds.look(journal, { isLocked: locked });
    return {
      rollback: flags.abort ? ABORTED : undefined,
      evict: flags.evict,
      hold: rounds.hold,
      quietAt: stops.quietAt,
    };
  };
  const onStep = (step: Step, state: MoveState): void => {
    steppedAt = performance.now();
    locked = isLocked(state);
    if (step.name === 'evict') eviction ??= { at: steppedAt, ready: step.pods.filter(isReady).length };
    if (step.name === 'recordLost') told.clear();
    tell(lineFor(step, state));
  };

  for (;;) {
    try {
      const { journal, waitsIn } = await advance(api, move, { intentFor, onStep });
      if (!waitsIn) return { journal, expectedDowntime: rounds.expectedDowntime, eviction };
      [workedAt, locked] = [performance.now(), isLocked(waitsIn)];
      const hint = journal.note?.inUse ? '. With --evict, it would evict them' : '';
      // That evicted pods take a moment to stop is no news.
      const isRoutine = eviction && waitsIn.users.length > 0 && !journal.note?.blocked;
      if (journal.note && !isRoutine) tell(`${progressOfMove(journal)}${hint}.`);
    } catch (error) {
      if (error instanceof TerminalError || performance.now() - workedAt > ERRORS_MS) throw error;
    }
    // A tenth of the wait so far, since a workload may be down for all of it.
    const pauseMs = Math.min(Math.max((performance.now() - steppedAt) / 10, 50), 2000);
    await stops.pause(pauseMs);
  }
}

function lineFor(step: Step, { journal }: MoveState): string | undefined {
  if (step.name === 'rollBack') return `Going back, since ${step.reason}.`;
  if (step.name === 'switchToJob') return `The move goes on offline, by one Job, since ${step.reason}.`;
  if (step.name === 'evict') return `Evicted ${namesOf(step.pods.map(asClaimUser))}.`;
  const lines: Partial<Record<Step['name'], string>> = {
    startSender: `Copying and verifying${isLive(journal) ? ' while the claim is in use' : ''}, in pod ${keyOf(refTo('sender', journal))}.`,
    recordLost: 'A copying pod was stopped, so the copy starts again.',
    deleteOriginal: 'Locked the claim. It shows as Terminating, then as Lost, and its data is safe.',
    startJob: `Copying and verifying, in Job ${keyOf(refTo('job', journal))}.`,
    commit: 'The copy is verified, and the move is committed.',
    discardCopy: 'Removing the partial copy.',
    createClaim: 'Binding the claim.',
  };
  return lines[step.name];
}
