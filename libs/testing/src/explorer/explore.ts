import type { Cluster } from '../control-plane/cluster.ts';
import { runOnce } from './run.ts';
import { idOf, type Disturbance, type Scenario } from './scenario.ts';

const FAULTS = ['crash', 'lost-reply', 'lag'] as const;

const HOW: Record<Disturbance['fault'], string> = {
  crash: 'a crash just after',
  'lost-reply': 'a lost reply to',
  'lost-request': 'the loss of',
  lag: 'watches that lag from',
  restore: 'a restore from just after',
};

/** What an exploration covered. */
export interface Exploration {
  /** The clean run's writes, such as `create configmaps demo/settings`. */
  writes: string[];
  /** The disturbed runs that passed, such as `crash:3`. */
  passed: string[];
  /** Runs whose disturbance never came, only because they wrote a status, or repeated a write, less often. */
  unreached: string[];
  /** Runs that `$STOWAGE_EVERY` left out. */
  skipped: string[];
}

/**
 * Plays a scenario cleanly, and then three times for each write that the controllers made in it: with a crash just
 * after the write, with its reply lost, and with watches that lag from there. Every run must end as the clean one
 * did, with the invariants true after every change. Rejects at the first that does not, and says how to repeat it.
 * So it does if a fault is never injected because one of the clean run's writes does not recur.
 * A scenario can also ask for runs with a `restore`.
 */
export async function explore(cluster: Cluster, scenario: Scenario): Promise<Exploration> {
  const { replay = process.env['STOWAGE_REPLAY'], faults = FAULTS, at = () => true, restore } = scenario;
  const { token } = await cluster.accountFor(scenario.operator());
  const clean = await runOnce(cluster, token, scenario);
  if (clean.problem) throw new Error(`The clean run failed.\n${clean.problem}`);
  if (clean.writes.length === 0)
    throw new Error('The controllers wrote nothing, so there is nothing to explore');

  const all: Disturbance[] = [
    ...clean.writes.flatMap((write, i, writes) =>
      at(write, i, writes) ? faults.map((fault) => ({ fault, write: i + 1 })) : [],
    ),
    ...faults.filter((fault) => fault === 'lag').map((fault) => ({ fault, write: 0 })),
    ...clean.writes.flatMap((write, i, writes) =>
      restore && (restore.at?.(write, i, writes) ?? true) ? { fault: 'restore' as const, write: i + 1 } : [],
    ),
  ];
  if (restore && !all.some(({ fault }) => fault === 'restore'))
    throw new RangeError(`restore.at chooses none of the writes: ${clean.writes.join(', ')}`);
  const chosen = replay ? all.filter((disturbance) => idOf(disturbance) === replay) : sampleOf(all);
  if (chosen.length === 0)
    throw new RangeError(`There is no run "${String(replay)}". There are ${all.map(idOf).join(', ')}`);

  const skipped = replay ? [] : all.filter((disturbance) => !chosen.includes(disturbance)).map(idOf);
  const exploration: Exploration = { writes: clean.writes, passed: [], unreached: [], skipped };
  for (const disturbance of chosen) {
    const { fault, write } = disturbance;
    const run = await runOnce(cluster, token, scenario, { disturbance, end: clean.end });
    const problem = run.problem ?? (run.injected ? undefined : missedWrite(clean.writes, run.writes));
    if (problem) {
      const moment =
        write === 0 ? 'the start' : `write ${write} (${run.writes[write - 1] ?? 'which never came'})`;
      const advice = `Repeat this run alone with STOWAGE_REPLAY=${idOf(disturbance)}`;
      throw new Error(`The run with ${HOW[fault]} ${moment} failed.\n${problem}\n\n${advice}`);
    }
    exploration[run.injected ? 'passed' : 'unreached'].push(idOf(disturbance));
  }
  return exploration;
}

function sampleOf(all: readonly Disturbance[]): Disturbance[] {
  const every = Number(process.env['STOWAGE_EVERY'] ?? 1);
  if (!Number.isInteger(every) || every < 1)
    throw new RangeError('STOWAGE_EVERY must be a whole number from 1');
  // From the middle, so that a short scenario is not disturbed only at its start.
  return all.filter((_, i) => i % every === (all.length >> 1) % every);
}

/** Whether a status is written, and how often any write is repeated, depends on timing. Names may be generated. */
function missedWrite(clean: readonly string[], writes: readonly string[]): string | undefined {
  const distinct = (all: readonly string[]): string[] => [
    ...new Set(all.filter((write) => !write.includes('/status '))),
  ];
  if (distinct(writes).length >= distinct(clean).length) return undefined;
  const missing = distinct(clean).filter((write) => !writes.includes(write));
  return `The fault was never injected, since these writes did not recur: ${missing.join(', ')}. Is each of their kinds in \`observe\`, and does each step wait for its effect?`;
}
