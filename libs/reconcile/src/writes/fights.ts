import { backoff } from '../client/pause.ts';
import { field, isJsonObject, sameJson } from '../kinds/json.ts';
import { describe } from '../kinds/kind.ts';
import type { KubeObject } from '../kinds/object.ts';
import { ContestedError } from './errors.ts';
import { digest } from './recent.ts';
import { someOf } from './text.ts';
import type { Commit, Write } from './write.ts';

const FREE_ROUNDS = 10;
const FIRST_PAUSE_MS = 1000;
/** Rounds that are further apart than this are repairs, and cost nobody much. */
const CALM_MS = 10_000;

/** What one reconcile wrote to one object. */
interface Round {
  digests: string[];
  /** Whether it undid something that another party had done since the round before. */
  provoked: boolean;
  /** The version that it left. */
  version?: string;
}

interface Streak extends Round {
  rounds: number;
  pausedUntil: number;
  expiry: NodeJS.Timeout;
}

/** One reconcile's part in the fights of its key. */
export interface FightCheck {
  /** Refuses the writes that would start another round too soon. */
  around: (commit: Commit) => Commit;
  end: () => void;
}

/**
 * Notices a key that makes the same writes to an object again and again, because another party undoes them.
 * A key that follows a changing spec writes something else in between, and is left alone.
 */
export class Fights {
  readonly #streaks = new Map<string, Streak>();
  readonly #longestPauseMs: number;

  constructor(longestPauseMs: number) {
    this.#longestPauseMs = longestPauseMs;
  }

  checkFor(key: string, onRefusal: (write: Write, error: ContestedError) => void): FightCheck {
    const rounds = new Map<string, Round>();
    return {
      around: (commit) => async (write) => {
        const id = `${describe(write.kind, write.ref)} ${key}`;
        const [streak, what] = [this.#streaks.get(id), digestOf(write)];
        if (streak?.digests[0] === what && performance.now() < streak.pausedUntil) {
          const error = new ContestedError(describeFight(write));
          onRefusal(write, error);
          throw error;
        }
        const reply = await commit(write);
        const [before, after] = [versionOf(write.base), versionOf(reply)];
        // A webhook leaves no version of its own: it shows in our deleting what we have just made.
        const provoked = write.action === 'delete' || (before !== streak?.version && before !== after);
        const round = rounds.get(id) ?? { digests: [], provoked };
        rounds.set(id, { ...round, digests: [...round.digests, what], version: after });
        return reply;
      },
      end: () => {
        for (const [id, round] of rounds) this.#count(id, round);
      },
    };
  }

  #count(id: string, round: Round): void {
    const streak = this.#streaks.get(id);
    const rounds =
      streak && round.provoked && sameJson(streak.digests, round.digests) ? streak.rounds + 1 : 1;
    const pauseMs =
      rounds < FREE_ROUNDS ? 0 : backoff(rounds - FREE_ROUNDS + 1, FIRST_PAUSE_MS, this.#longestPauseMs);
    clearTimeout(streak?.expiry);
    // The queue's back-off can bring the next round up to twice as late as the pause asks.
    const expiry = setTimeout(() => this.#streaks.delete(id), Math.min(CALM_MS + 2 * pauseMs, 2 ** 31 - 1));
    this.#streaks.set(id, {
      ...round,
      rounds,
      pausedUntil: performance.now() + pauseMs,
      expiry: expiry.unref(),
    });
  }
}

function versionOf(object: KubeObject | undefined): string | undefined {
  return object?.metadata.resourceVersion;
}

function digestOf({ action, base, body }: Write): string {
  // The same patch on a namesake is new work, and so is the same status for a new spec.
  const subject = action === 'patch' || action === 'status' ? base?.metadata.uid : undefined;
  const generation = action === 'status' ? base?.metadata.generation : undefined;
  const timeless = JSON.stringify(body).replace(/"lastTransitionTime":"[^"]*"/g, '');
  return digest([action, subject, generation, timeless]);
}

function describeFight({ action, kind, ref, base, body }: Write): string {
  const changes = `changing ${someOf(changedFields(body, base))} of`;
  const deed = action === 'delete' ? 'bringing back or altering' : base ? changes : 'deleting';
  return `Another writer keeps ${deed} ${describe(kind, ref)}, so this controller backs off`;
}

function changedFields(wanted: unknown, stored: unknown, path: string[] = []): string[] {
  if (!isJsonObject(wanted)) return sameJson(wanted ?? undefined, stored) ? [] : [path.join('.')];
  return Object.entries(wanted).flatMap(([name, value]) =>
    value === undefined ? [] : changedFields(value, field(stored, name), [...path, name]),
  );
}
