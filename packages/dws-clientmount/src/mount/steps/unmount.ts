import { chownSync } from 'node:fs';
import { sharersOf } from '../decisions/conflicts.ts';
import { leftAlone, mountStateAt } from '../decisions/mount-state.ts';
import { deviceOf, volumeOf, type Held } from '../decisions/record.ts';
import { isBelow } from '../spec/paths.ts';
import { nodeOf } from '../spec/volumes.ts';
import type { Wanted } from '../spec/wanted.ts';
import { readDevice, readMountTable } from '../system/kernel.ts';
import type { Run } from '../system/locks.ts';
import { deactivate } from '../system/lvm.ts';
import { removeTarget } from '../system/targets.ts';
import { mountStateOf, probeWayTo, targetTypeOf, withVolume, type Job } from './job.ts';

/** Undoes a mount from its record alone, and forgets it last. Every step can be repeated after a crash. */
export function ensureUnmounted(job: Job, held: Held): Promise<void> {
  return job.locks.holding(held.path, async (run) => {
    if (isOutOfSight(job, held))
      throw new Error(`${held.root} is no longer a mount root, so the mount may be there unseen`);
    await unmountAll(job, run, held);
    restoreOwner(held);
    if (mountStateOf(held).is === 'vacant') {
      await probeWayTo(run, held);
      await removeTarget(held, targetTypeOf(held));
    }
    await forget(job, held);
    job.chowns.delete(held.path);
  });
}

/** Unmounts until none of ours is left. Never lazily or by force, which would hide a mount that is still in use. */
export async function unmountAll({ log }: Job, run: Run, held: Held): Promise<void> {
  for (let before = Infinity; ;) {
    const standing = mountStateOf(held);
    if (standing.is === 'covered') throw leftAlone(standing.by);
    if (standing.is !== 'mounted') return;
    if (standing.layers >= before) throw new Error('umount succeeded, but the mount table still shows it');
    before = standing.layers;
    await run('umount', '--no-mtab', '--no-canonicalize', '--', held.path);
    log.info('Ran umount', { path: held.path });
  }
}

/** An entry is not unmounted while its device is at its path, whoever put it there. */
export function confirmAbsent({ records }: Job, wanted: Wanted): void {
  const { path, source } = wanted;
  const sources: Held['source'][] =
    'lustre' in source
      ? [source]
      : source.candidates.map((volume) => ({ volume, device: readDevice(volume) }));
  const table = readMountTable();
  const standings = sources.map((candidate) => mountStateAt(table, path, { ...wanted, source: candidate }));
  if (!standings.some(({ is }) => is === 'mounted' || is === 'covered')) return;
  if (records.survey().holdings.some(({ held }) => held.path === path)) return;
  throw new Error('its device is mounted there, but is not in the record, so it is left alone');
}

/** A pod sees the node's mounts only below its roots. Elsewhere, a mount that it does not see may still exist. */
function isOutOfSight({ roots }: Job, held: Held): boolean {
  return !roots.some(({ real }) => isBelow(held.path, real)) && mountStateOf(held).is !== 'mounted';
}

/** A chown through a bind changes the device node itself. */
function restoreOwner(held: Held): void {
  const [volume, device] = [volumeOf(held), deviceOf(held)];
  if (held.type === 'none' && volume && device && readDevice(volume)?.number === device.number)
    chownSync(nodeOf(volume), device.owner.uid, device.owner.gid);
}

async function forget(job: Job, held: Held): Promise<void> {
  const volume = volumeOf(held);
  if (!volume) {
    job.records.drop(job.name, held);
    return;
  }
  // Both under one lock, or two sharers that go at once would each leave the volume to the other.
  await withVolume(job, held, volume, async (run, use) => {
    if (sharersOf(held, job.records.survey().holdings).length === 0) await deactivate(run, use);
    job.records.drop(job.name, held);
  });
}
