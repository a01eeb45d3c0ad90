import type { Log } from '@stowage/reconcile';
import { dirname } from 'node:path';
import { mountStateAt, type MountState } from '../decisions/mount-state.ts';
import { mountHolding } from '../decisions/mount-table.ts';
import type { Held } from '../decisions/record.ts';
import { isBelow, type Target } from '../spec/paths.ts';
import type { Volume } from '../spec/volumes.ts';
import type { Host } from '../system/host.ts';
import { probe, readMountTable } from '../system/kernel.ts';
import type { Run } from '../system/locks.ts';
import type { Use } from '../system/lvm.ts';
import type { TargetType } from '../system/targets.ts';

/** One reconcile of one object. */
export interface Job extends Host {
  name: string;
  log: Log;
  /** Hears that the reconcile waits for another object's command. */
  onWait?: (message: string) => Promise<void>;
}

export function mountStateOf(held: Held): MountState {
  return mountStateAt(readMountTable(), held.path, held);
}

export function targetTypeOf({ type }: Held): TargetType {
  return type === 'none' ? 'file' : 'directory';
}

/** A group's commands run one at a time, as its last volume stops its locks, and as one that hangs is enough. */
export function withGroup<T>(
  { locks, onWait }: Job,
  { group }: Volume,
  work: (run: Run) => Promise<T>,
): Promise<T> {
  return locks.holding(`volume group ${group}`, work, onWait);
}

export function withVolume<T>(
  job: Job,
  { type }: Held,
  volume: Volume,
  work: (run: Run, use: Use) => Promise<T>,
): Promise<T> {
  return withGroup(job, volume, (run) => work(run, { volume, shared: type === 'gfs2' }));
}

/** The daemon itself is about to walk to the target, so a mount on the way must first be seen to answer. */
export async function probeWayTo(run: Run, { root, path }: Target): Promise<void> {
  const around = mountHolding(readMountTable(), dirname(path));
  if (around && isBelow(around.path, root)) await probe(run, around.path);
}
