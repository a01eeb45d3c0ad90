import { isDeepStrictEqual } from 'node:util';
import type { Goal } from '../spec/goal.ts';
import { isBelow } from '../spec/paths.ts';
import { isSameVolume } from '../spec/volumes.ts';
import { isWanted, type Entry, type Wanted } from '../spec/wanted.ts';
import type { MountTable } from './mount-table.ts';
import type { Held } from './record.ts';
import { standingAt } from './standing.ts';

export interface Plan {
  unmount: Held[];
  mount: Wanted[];
  /** For each entry, whether the kernel already agrees with it. */
  settled: boolean[];
}

export function planFor({ state, entries }: Goal, record: readonly Held[], table: MountTable): Plan {
  if (state === 'unmounted')
    return { unmount: [...record], mount: [], settled: entries.map(() => record.length === 0) };

  const mount = entries.filter(isWanted);
  const named = record.filter((held) => entries.some((entry) => asksFor(entry, held)));
  // What lies inside a mount that comes or goes must make way for it.
  const changing = [
    ...record.filter((held) => !named.includes(held)),
    ...mount.filter((wanted) => !named.some(({ path }) => path === wanted.path)),
  ];
  const kept = named.filter((held) => !changing.some(({ path }) => isBelow(held.path, path)));
  const mounted = kept.filter((held) => standingAt(table, held.path, held).is === 'mounted');
  return {
    unmount: record.filter((held) => !kept.includes(held)),
    mount,
    settled: entries.map((entry) => isWanted(entry) && mounted.some(({ path }) => path === entry.path)),
  };
}

function asksFor(entry: Entry, held: Held): boolean {
  // A slip in an edit, or a stricter flag, must not pull the mount from under a running job.
  if (!isWanted(entry)) return entry.mountPath === held.mountPath;
  const traits = ({ path, type, options }: Wanted | Held): unknown[] => [path, type, options];
  return isDeepStrictEqual(traits(entry), traits(held)) && isSourceOf(entry, held);
}

function isSourceOf({ source: wanted }: Wanted, { source }: Held): boolean {
  if ('lustre' in source) return 'lustre' in wanted && wanted.lustre === source.lustre;
  return 'candidates' in wanted && wanted.candidates.some((volume) => isSameVolume(volume, source.volume));
}
