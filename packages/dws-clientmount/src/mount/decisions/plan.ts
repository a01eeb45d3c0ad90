import { isDeepStrictEqual } from 'node:util';
import type { Goal } from '../spec/goal.ts';
import { isBelow, namesIn } from '../spec/paths.ts';
import { isSameVolume } from '../spec/volumes.ts';
import { isWanted, type Entry, type Wanted } from '../spec/wanted.ts';
import { mountStateAt } from './mount-state.ts';
import type { MountTable } from './mount-table.ts';
import type { Held } from './record.ts';

export interface Plan {
  unmount: Held[];
  /** For each entry, whether the kernel already agrees with it. */
  settled: boolean[];
}

export function planFor({ state, entries }: Goal, record: readonly Held[], table: MountTable): Plan {
  if (state === 'unmounted') {
    const isOf = (entry: Entry, { path }: Held): boolean => isWanted(entry) && entry.path === path;
    const hasStray = record.some((held) => !entries.some((entry) => isOf(entry, held)));
    const settled = entries.map((entry) => !hasStray && !record.some((held) => isOf(entry, held)));
    return { unmount: [...record], settled };
  }

  const named = record.filter((held) => isAskedFor(held, entries));
  // What lies inside a mount that comes or goes must make way for it.
  const changing = [
    ...record.filter((held) => !named.includes(held)),
    ...entries.filter(isWanted).filter((wanted) => !named.some(({ path }) => path === wanted.path)),
  ];
  const kept = named.filter((held) => !changing.some(({ path }) => isBelow(held.path, path)));
  const mounted = kept.filter((held) => mountStateAt(table, held.path, held).is === 'mounted');
  return {
    unmount: record.filter((held) => !kept.includes(held)),
    settled: entries.map((entry) => isWanted(entry) && mounted.some(({ path }) => path === entry.path)),
  };
}

function isAskedFor(held: Held, entries: readonly Entry[]): boolean {
  const wanted = entries.filter(isWanted).find(({ path }) => path === held.path);
  if (wanted)
    return (
      wanted.type === held.type && isDeepStrictEqual(wanted.options, held.options) && isSourceOf(wanted, held)
    );
  // A slip in an edit, or a stricter flag, must not pull the mount from under a running job.
  return entries.some(
    (entry) => !isWanted(entry) && isDeepStrictEqual(namesIn(entry.mountPath), namesIn(held.mountPath)),
  );
}

function isSourceOf({ source: wanted }: Wanted, { source }: Held): boolean {
  if ('lustre' in source) return 'lustre' in wanted && wanted.lustre === source.lustre;
  return 'candidates' in wanted && wanted.candidates.some((volume) => isSameVolume(volume, source.volume));
}
