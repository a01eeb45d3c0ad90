import { isLive, progressOfCopy, type Journal, type Progress } from '@stowage/claims';
import { durationText, TerminalError } from '@stowage/reconcile';
import { expectedDowntimeOf, progressText } from './progress-text.ts';
import type { ClaimRun } from './run.ts';

const LOOK_MS = 1000;
/** One slow round may be chance. */
const MAX_SLOW_ROUNDS = 5;

/** Follows the sender's rounds, tells of them, and holds them against `--max-downtime`. */
export class Rounds {
  expectedDowntime: number | undefined;
  readonly #run: ClaimRun;
  readonly #slow = new Set<number>();
  #lookedAt = -Infinity;
  #toldRound = 0;
  #isExpectationTold = false;

  constructor(run: ClaimRun) {
    this.#run = run;
  }

  async look(journal: Journal, { isLocked }: { isLocked: boolean }): Promise<void> {
    const { api, flags, print, show } = this.#run;
    // A lock must not get ahead of the news that allows it.
    const isUrgent = !isLocked && (this.expectedDowntime === undefined || flags.maxDowntime !== undefined);
    if (!isUrgent && performance.now() - this.#lookedAt < LOOK_MS) return;
    this.#lookedAt = performance.now();
    const progress = await progressOfCopy(api, journal);
    if (!progress) return;

    if (progress.phase !== 'done') show(progressText(progress));
    else if (!this.#isExpectationTold && progress.round !== this.#toldRound) {
      this.#toldRound = progress.round;
      print(`${progressText(progress)}.`);
    }
    if (isLocked || !isLive(journal)) return;
    this.expectedDowntime = expectedDowntimeOf(progress);
    this.#judge(progress);
  }

  /** Why the pods are not to be evicted yet. */
  get hold(): string | undefined {
    const { maxDowntime } = this.#run.flags;
    if (maxDowntime === undefined || (this.expectedDowntime ?? Infinity) <= maxDowntime) return undefined;
    if (this.expectedDowntime === undefined)
      return "the sender's log cannot be read, so the downtime is unknown";
    return `it waits for an expected downtime of at most ${durationText(maxDowntime)}`;
  }

  #judge({ round, showsChanges }: Progress): void {
    if (this.expectedDowntime === undefined) return;
    const expected = durationText(this.expectedDowntime);
    if (!this.#isExpectationTold) {
      const why = showsChanges
        ? ''
        : ' This storage gives no sure sign of change, so the last round reads everything.';
      this.#run.print(
        `The copy is ready. Expect ${expected} of downtime, and more if a pod is slow to stop or start.${why}`,
      );
      this.#isExpectationTold = true;
    }
    if (this.hold && this.#slow.add(round).size > MAX_SLOW_ROUNDS)
      throw new TerminalError(
        'TooSlow',
        `The expected downtime is ${expected}, which is more than --max-downtime. The claim is untouched, and its copy is kept fresh`,
      );
  }
}
