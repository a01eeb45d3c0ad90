import { setTimeout as sleep } from 'node:timers/promises';
import type { Progress } from '../contract.ts';
import type { Connection } from './connection.ts';
import type { Round, Source } from './round.ts';

const REPORT_MS = 1000;
/** Between two turns of the event loop, which cost more than a small file does. */
const TURN_MS = 2;

class Superseded extends Error {}

/** Whether another round would hardly be shorter. The first says nothing, since it copies all. */
function hasCaughtUp(seconds: readonly number[]): boolean {
  const [before = 0, latest] = seconds.slice(-2);
  return latest !== undefined && (latest < 1 || latest > 0.7 * before);
}

/** Copies in rounds until the last one is ordered, and has the copy published after that. */
export async function copyInRounds(
  source: Source,
  connection: Connection,
  report: (progress: Progress) => void,
): Promise<void> {
  const seconds: number[] = [];
  let expectedSeconds: number | undefined;
  for (let last = false; !last;) {
    if (!connection.isLastRoundDue) await connection.untilLastRound(source.prepare?.());
    last = connection.isLastRoundDue;
    const began = performance.now();
    const elapsed = (): number => (performance.now() - began) / 1000;
    const facts = { round: seconds.length + 1, last, showsChanges: source.showsChanges };
    const tell = (): void => report({ ...facts, ...round.progress, seconds: elapsed(), expectedSeconds });
    const round = roundOn(connection, last, tell);
    try {
      await source.copy(round);
    } catch (error) {
      if (error instanceof Superseded) continue;
      throw error;
    }
    connection.push({ type: last ? 'publish' : 'sync' });
    await connection.drain();

    seconds.push(elapsed());
    if (expectedSeconds !== undefined || hasCaughtUp(seconds)) expectedSeconds = seconds.at(-1);
    round.progress.phase = 'done';
    tell();
    // Keeping the copy fresh should not keep the storage busy.
    if (!last && expectedSeconds !== undefined)
      await connection.untilLastRound(sleep(Math.max(1, 2 * elapsed()) * 1000));
  }
}

function roundOn(connection: Connection, last: boolean, tell: () => void): Round {
  let [pacedAt, toldAt] = [0, performance.now()];
  return {
    last,
    progress: { phase: 'scanning', files: 0, totalFiles: 0, bytes: 0, totalBytes: 0 },
    push: (change) => connection.push(change),
    async pace() {
      if (performance.now() - pacedAt < TURN_MS && !connection.isAhead) return;
      await connection.pace();
      if (connection.isLastRoundDue && !last) throw new Superseded();
      pacedAt = performance.now();
      if (pacedAt - toldAt < REPORT_MS) return;
      toldAt = pacedAt;
      tell();
    },
  };
}
