import type { Log } from '@stowage/reconcile';
import { dirname } from 'node:path';
import { mountHolding } from '../decisions/mount-table.ts';
import type { Held } from '../decisions/record.ts';
import { standingAt, type Standing } from '../decisions/standing.ts';
import { isBelow, type Target } from '../spec/paths.ts';
import type { Volume } from '../spec/volumes.ts';
import type { Host } from '../system/host.ts';
import { probe, readMountTable } from '../system/kernel.ts';
import type { Run } from '../system/locks.ts';
import type { Use } from '../system/lvm.ts';
import type { TargetType } from '../system/targets.ts';

/** One pass over one object. */
export interface Job extends Host {
  name: string;
  log: Log;
}

export function standingOf(held: Held): Standing {
  return standingAt(readMountTable(), held.path, held);
}

export function targetTypeOf({ type }: Held): TargetType {
  return type === 'none' ? 'file' : 'directory';
}

/** A group's volumes are activated and deactivated one at a time, as the last one stops its locks. */
export function withVolume<T>(
  { locks }: Job,
  { type }: Held,
  volume: Volume,
  work: (run: Run, use: Use) => Promise<T>,
): Promise<T> {
  return locks.holding(`volume group ${volume.group}`, (run) =>
    work(run, { volume, shared: type === 'gfs2' }),
  );
}

/** The daemon itself is about to walk to the target, so a mount on the way must first be seen to answer. */
export async function probeWayTo(run: Run, { root, path }: Target): Promise<void> {
  const around = mountHolding(readMountTable(), dirname(path));
  if (around && isBelow(around.path, root)) await probe(run, around.path);
}
