import { table } from '@stowage/reconcile';
import { readdirSync, readFileSync } from 'node:fs';
import { say } from '../process.ts';
import type { VOLUMES } from './moves/volumes.ts';

/** Linux reports CPU time in these, whatever its own clock does. */
const TICKS_PER_SECOND = 100;

export interface Settings {
  runs: number;
  sizes: number[];
  users: number[];
  minutes: number;
  peer: string[];
  crds?: string;
  volumes: (keyof typeof VOLUMES)[];
  releaseBin?: string;
}

/** One run's results, by column. */
export type Figures = Record<string, number>;

export interface Usage {
  cpuSeconds: number;
  peakMiB: number;
  residentMiB: number;
  handles: number;
}

export function usageOf(pid: number): Usage {
  const read = (file: string): string => readFileSync(`/proc/${pid}/${file}`, 'utf8');
  const [user, system] = read('stat')
    .replace(/^.*\) /s, '')
    .split(' ')
    .slice(11, 13);
  const mebibytes = (field: string): number =>
    Number(new RegExp(`${field}:\\s*(\\d+)`).exec(read('status'))?.[1]) / 1024;
  return {
    cpuSeconds: (Number(user) + Number(system)) / TICKS_PER_SECOND,
    peakMiB: mebibytes('VmHWM'),
    residentMiB: mebibytes('VmRSS'),
    handles: readdirSync(`/proc/${pid}/fd`).length,
  };
}

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? NaN;
}

/** Collects runs under their row's name, and prints the medians. */
export class Results {
  readonly #rows = new Map<string, Figures[]>();

  add(row: string, figures: Figures): void {
    this.#rows.set(row, [...(this.#rows.get(row) ?? []), figures]);
    process.stderr.write(`  ${row}: ${Object.values(figures).map(rounded).join(', ')}\n`);
  }

  print(): void {
    const columns = Object.keys([...this.#rows.values()][0]?.[0] ?? {});
    const rows = [...this.#rows].map(([name, runs]) => [
      name,
      ...columns.map((column) =>
        rounded(
          percentile(
            runs.map((run) => run[column] ?? NaN),
            0.5,
          ),
        ),
      ),
    ]);
    for (const line of table([['', ...columns], ...rows])) say(line);
  }
}

function rounded(value: number): string {
  return String(Number(value.toPrecision(3)));
}
