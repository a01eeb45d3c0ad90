import { messageOf } from '@stowage/reconcile';
import type { MountError, Status } from '../../api.ts';
import { nodeError, statusOf } from '../../status.ts';
import { planFor, type Plan } from '../decisions/plan.ts';
import { verdictOn } from '../decisions/verdict.ts';
import type { Goal } from '../spec/goal.ts';
import { isBelow, overlap, type Target } from '../spec/paths.ts';
import { isWanted } from '../spec/wanted.ts';
import { readMountTable } from '../system/kernel.ts';
import type { Job } from './job.ts';
import { ensureMounted } from './mount.ts';
import { confirmAbsent, ensureUnmounted } from './unmount.ts';

/** Brings the node to an object's goal, as far as it can, and says how far that is. */
export async function converge(
  job: Job,
  goal: Goal,
  beforeActing?: (plan: Plan) => Promise<void>,
): Promise<Status> {
  let plan: Plan;
  try {
    plan = planFor(goal, job.records.read(job.name), readMountTable());
  } catch (error) {
    const trouble = nodeError('Cannot tell what is mounted', messageOf(error));
    return statusOf(goal.state, Array<MountError>(goal.entries.length).fill(trouble), [trouble]);
  }
  await beforeActing?.(plan);

  const stuck = await forEach(plan.unmount, 'unmount', (held) => ensureUnmounted(job, held));
  const entries = goal.entries.filter(isWanted);
  const unreached =
    goal.state === 'unmounted'
      ? await forEach(entries, 'unmount', (wanted) => confirmAbsent(job, wanted))
      : await forEach(entries, 'mount', (wanted) => {
          const inTheWay = [...stuck].find(([path]) => overlap(path, wanted.path));
          if (inTheWay) throw new Error(inTheWay[1].debugMessage);
          return ensureMounted(job, wanted);
        });
  return verdictOn(goal, new Map([...unreached, ...stuck]));
}

/** Works on all paths at once, but mounts from the outside in and unmounts from the inside out. */
async function forEach<T extends Target>(
  targets: readonly T[],
  verb: 'mount' | 'unmount',
  work: (target: T) => void | Promise<void>,
): Promise<Map<string, MountError>> {
  const follows = (a: T, b: T): boolean =>
    verb === 'mount' ? isBelow(a.path, b.path) : isBelow(b.path, a.path);
  const started = new Map<T, Promise<void>>();
  const start = (target: T): Promise<void> => {
    const done =
      started.get(target) ??
      Promise.all(targets.filter((other) => follows(target, other)).map(startFirst)).then(() => work(target));
    started.set(target, done);
    return done;
  };
  const startFirst = (other: T): Promise<void> =>
    start(other).catch((cause: unknown) => {
      throw new Error(`${other.path} comes first: ${messageOf(cause)}`, { cause });
    });

  const ends = await Promise.allSettled(targets.map(start));
  return new Map(
    targets.flatMap(({ path }, i) => {
      const end = ends[i];
      if (end?.status !== 'rejected') return [];
      return [[path, nodeError(`Cannot ${verb} ${path}`, messageOf(end.reason))] as const];
    }),
  );
}
