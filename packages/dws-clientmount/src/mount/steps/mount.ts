import { isDeepStrictEqual } from 'node:util';
import { ownerConflict, pathConflict, sharersOf, volumeConflict } from '../decisions/conflicts.ts';
import { isBindOf, leftAlone, mountStateAt } from '../decisions/mount-state.ts';
import { deviceOf, volumeOf, type Held } from '../decisions/record.ts';
import { isReadOnly } from '../spec/options.ts';
import { fullName, nodeOf } from '../spec/volumes.ts';
import type { Owner, Wanted } from '../spec/wanted.ts';
import { probe, readDevice, readMountTable } from '../system/kernel.ts';
import type { Run } from '../system/locks.ts';
import { activate, findVolume, type Listed } from '../system/lvm.ts';
import { createTarget } from '../system/targets.ts';
import { mountStateOf, probeWayTo, targetTypeOf, withGroup, withVolume, type Job } from './job.ts';
import { unmountAll } from './unmount.ts';

const MAX_CHOWNS = 3;

/** Resolves once the kernel shows the mount as it is wanted. Every step can be repeated after a crash. */
export async function ensureMounted(job: Job, wanted: Wanted): Promise<void> {
  const recorded = job.records.read(job.name).find(({ path }) => path === wanted.path);
  if (!recorded) refuse(pathConflict(job.name, wanted.path, job.records.survey().holdings));

  await job.locks.holding(wanted.path, async (run) => {
    if (recorded && hasLostItsDevice(recorded)) await unmountAll(job, run, recorded);
    const claimed = claimOwner(job, recorded ?? (await claim(job, wanted)), wanted.owner);
    await confirm(job, run, mountStateOf(claimed).is === 'vacant' ? await mount(job, run, claimed) : claimed);
  });
}

/** A bind does not keep its volume active, and its device number may pass to another job's. */
function hasLostItsDevice(held: Held): boolean {
  const volume = volumeOf(held);
  return held.type === 'none' && !!volume && readDevice(volume)?.number !== deviceOf(held)?.number;
}

/** Records the mount before anything is done for it, unless its path or its volume is someone else's. */
async function claim(job: Job, wanted: Wanted): Promise<Held> {
  const { mountPath, root, path, type, options, source: asked } = wanted;
  const standing = mountStateAt(readMountTable(), path, undefined);
  if (standing.is === 'occupied') throw leftAlone(standing.by);
  const found =
    'lustre' in asked
      ? asked
      : await withGroup(job, asked.candidates[0], (run) => findVolume(run, asked.candidates));
  const source = 'lustre' in found ? found : { volume: found.volume };
  const held: Held = { mountPath, root, path, type, options, source };

  const { holdings } = job.records.survey();
  refuse(pathConflict(job.name, path, holdings) ?? volumeConflict(held, holdings));
  // This keeps the node's own disks out of a job's reach.
  if ('volume' in found && sharersOf(held, holdings).length === 0 && isInUse(found))
    refuse(`${fullName(found.volume)} is in use, and not by a mount in the record`);
  job.records.put(job.name, held);
  return held;
}

/** A bind does not open its device, so LVM cannot know of it. */
function isInUse({ volume, open }: Listed): boolean {
  const device = readDevice(volume);
  return open || readMountTable().some((mount) => isBindOf(mount, device));
}

/** A former owner is given up even if the new one is refused, or sharers could never change theirs together. */
function claimOwner(job: Job, held: Held, owner: Owner | undefined): Held {
  if (isDeepStrictEqual(held.owner, owner)) return held;
  const conflict = owner && ownerConflict(held, owner, job.records.survey().holdings);
  const claimed = { ...held, owner: conflict ? undefined : owner };
  job.records.put(job.name, claimed);
  job.chowns.delete(held.path);
  refuse(conflict);
  return claimed;
}

async function mount(job: Job, run: Run, claimed: Held): Promise<Held> {
  await probeWayTo(run, claimed);
  await createTarget(claimed, targetTypeOf(claimed));
  const held = withResolvedSource(job, await withActiveVolume(job, claimed), undefined);
  // Activation may have taken long.
  if (mountStateOf(held).is !== 'vacant') return held;

  const { path, type, options } = held;
  const source = 'lustre' in held.source ? held.source.lustre : nodeOf(held.source.volume);
  const withOptions = options.length > 0 ? ['--options', options.join(',')] : [];
  await run('mount', '--no-mtab', '--types', type, ...withOptions, '--source', source, '--target', path);
  job.log.info('Ran mount', { source, path });
  job.chowns.delete(path);
  const standing = mountStateOf(held);
  return standing.is === 'mounted' ? withResolvedSource(job, held, standing.top.source) : held;
}

/** Lustre resolves host names anew at each mount. Only its addresses tell our mount from a namesake's. */
function withResolvedSource(job: Job, held: Held, resolved: string | undefined): Held {
  const { source } = held;
  if (!('lustre' in source) || source.resolved === resolved) return held;
  const updated = { ...held, source: { lustre: source.lustre, resolved } };
  job.records.put(job.name, updated);
  return updated;
}

async function withActiveVolume(job: Job, held: Held): Promise<Held> {
  const volume = volumeOf(held);
  if (!volume) return held;
  const device = await withVolume(job, held, volume, activate);
  // After a lost bind, the node still belongs to the job's user.
  const owner = deviceOf(held)?.owner ?? device.owner;
  const active = { ...held, source: { volume, device: { ...device, owner } } };
  job.records.put(job.name, active);
  return active;
}

/** No command is taken at its word. */
async function confirm(job: Job, run: Run, held: Held): Promise<void> {
  const { path, owner } = held;
  const standing = mountStateOf(held);
  if (standing.is === 'vacant') throw new Error('mount succeeded, but the mount table does not show it');
  if (standing.is !== 'mounted') throw leftAlone(standing.by);
  if (standing.top.readOnly !== isReadOnly(held.options))
    throw new Error(`it is mounted ${standing.top.readOnly ? 'read-only' : 'writable'}, against its options`);

  const seen = await probe(run, path);
  if (held.type === 'none' && seen.number !== deviceOf(held)?.number)
    throw new Error(`it leads to the wrong device, ${seen.number}`);
  if (owner && !isDeepStrictEqual(seen.owner, owner)) await changeOwner(job, run, path, owner);
  else job.chowns.delete(path);
}

/** Another node may give the same file system to another owner, and the two would take it from each other for ever. */
async function changeOwner({ chowns }: Job, run: Run, path: string, owner: Owner): Promise<void> {
  const [count, ids] = [chowns.get(path) ?? 0, `${owner.uid}:${owner.gid}`];
  if (count >= MAX_CHOWNS)
    throw new Error(
      `something keeps taking it from ${ids}, such as another node's entry, so it is left as it is`,
    );
  // The plus signs keep the numbers from being looked up as names.
  await run('chown', '--no-dereference', '--', `+${owner.uid}:+${owner.gid}`, path);
  if (!isDeepStrictEqual((await probe(run, path)).owner, owner))
    throw new Error(`chown succeeded, but the owner is not ${ids}`);
  chowns.set(path, count + 1);
}

function refuse(conflict: string | undefined): void {
  if (conflict) throw new Error(conflict);
}
