import {
  advance,
  asClaimUser,
  isLive,
  namesOf,
  progressOfMove,
  refTo,
  STAGE,
  stageOf,
  type Intent,
  type Journal,
  type Move,
  type MoveState,
  type Stage,
  type Step,
} from '@stowage/claims';
import { keyOf, TerminalError } from '@stowage/reconcile';
import type { Eviction } from './downtime.ts';
import { Rounds } from './rounds.ts';
import type { ClaimRun } from './run.ts';

// A connection can break, and a quota takes a moment to notice that the old claim has gone.
const ERRORS_MS = 30_000;

/** Pushes one move on, and tells of its progress. */
export class Follower {
  readonly run: ClaimRun;
  readonly move: Move;
  readonly rounds: Rounds;
  /** As it last stood. */
  journal: Journal;
  stage: Stage = STAGE.copying;
  hasEnded = false;
  eviction: Eviction | undefined;
  steppedAt = performance.now();
  #workedAt = performance.now();
  readonly #told = new Set<string>();

  constructor(run: ClaimRun, move: Move) {
    this.run = run;
    this.move = move;
    this.journal = move.journal;
    this.rounds = new Rounds(run);
  }

  /** Takes the steps that are due. It outlasts errors for a while. */
  async look(intent: (own: Pick<Intent, 'hold'>) => Intent): Promise<void> {
    const { api, flags } = this.run;
    const intentFor = async (journal: Journal): Promise<Intent> => {
      if (!flags.abort) await this.rounds.look(journal, { isLocked: this.stage >= STAGE.locked });
      return intent({ hold: this.rounds.hold });
    };
    try {
      const onStep = (step: Step, state: MoveState): void => this.#noteStep(step, state);
      const { journal, waitsIn } = await advance(api, this.move, { intentFor, onStep });
      this.journal = journal;
      this.hasEnded = !waitsIn;
      this.stage = waitsIn ? stageOf(waitsIn) : STAGE.decided;
      this.#workedAt = performance.now();
      if (waitsIn) this.#noteWait(waitsIn);
    } catch (error) {
      if (error instanceof TerminalError || performance.now() - this.#workedAt > ERRORS_MS) throw error;
    }
  }

  #noteStep(step: Step, state: MoveState): void {
    this.steppedAt = performance.now();
    // Should the next step fail, the companions must still know of a commit.
    this.journal =
      step.name === 'commit'
        ? { ...state.journal, phase: 'Committed', newVolume: step.volume.metadata.name }
        : state.journal;
    this.stage = stageOf(state);
    if (step.name === 'evict') this.eviction ??= { at: this.steppedAt, pods: step.pods };
    if (step.name === 'recordLost') this.#told.clear();
    this.#tell(lineFor(step, state));
  }

  #noteWait({ users }: MoveState): void {
    const { note } = this.journal;
    // That evicted pods take a moment to stop is no news.
    const isRoutine =
      this.run.flags.evict && this.stage === STAGE.locked && users.length > 0 && !note?.blocked;
    const hint = note?.inUse ? '. With --evict, it would evict them' : '';
    if (note && !isRoutine) this.#tell(`${progressOfMove(this.journal)}${hint}.`);
  }

  #tell(line: string | undefined): void {
    if (line && !this.#told.has(line)) this.run.print(line);
    this.#told.add(line ?? '');
  }
}

function lineFor(step: Step, { journal }: MoveState): string | undefined {
  if (step.name === 'rollBack') return `Going back, since ${step.reason}.`;
  if (step.name === 'switchToJob') return `The move goes on offline, by one Job, since ${step.reason}.`;
  if (step.name === 'evict') return `Evicted ${namesOf(step.pods.map(asClaimUser))}.`;
  const lines: Partial<Record<Step['name'], string>> = {
    startSender: `Copying and verifying${isLive(journal) ? ' while the claim is in use' : ''}, in pod ${keyOf(refTo('sender', journal))}.`,
    recordLost: 'A copying pod was stopped, so the copy starts again.',
    deleteOriginal: `Locked the claim. It shows as Terminating${journal.undoes ? '' : ', then as Lost'}, and its data is safe.`,
    startJob: `Copying and verifying, in Job ${keyOf(refTo('job', journal))}.`,
    commit: journal.undoes ? undefined : 'The copy is verified, and the move is committed.',
    discardCopy: 'Removing the partial copy.',
    replaceClaim: 'Binding the claim.',
    createClaim: 'Binding the claim.',
  };
  return lines[step.name];
}
