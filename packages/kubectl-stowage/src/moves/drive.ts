import { isLive, type Companion } from '@stowage/claims';
import { messageOf, type Ref } from '@stowage/reconcile';
import { conclude } from './conclude.ts';
import { awaitWorkload } from './downtime.ts';
import { Group } from './group.ts';
import { removeLeftovers } from './leftovers.ts';
import { refusalText } from './objections.ts';
import { refOfClaim, type ClaimRun, type MoveRun, type Plan, type Result, type Task } from './run.ts';
import { Stops } from './stops.ts';

/** How a command wants one pod's claims moved. */
interface Driver {
  /** The plan to carry out, on live reads. */
  plan: (task: Task, companions: Companion[]) => Promise<Plan>;
  /** What to put before a claim's lines. */
  labelOf: (claim: Required<Ref>) => string;
  /** Called before each look. */
  supervise?: (group: Group) => void;
  /** How long to wait for the evicted pods' successors. */
  patienceSeconds: number;
}

/** Moves claims of one namespace together: to one place, for one restart of their pods. Resolves to their results, by their old volumes' names. */
export async function drive(
  run: MoveRun,
  tasks: readonly Task[],
  driver: Driver,
): Promise<Map<string, Result>> {
  const runFor = (claim: Required<Ref>): ClaimRun => {
    const label = driver.labelOf(claim);
    return {
      ...run,
      claim,
      print: (line) => run.print(label + line),
      show: (line) => run.show(label + line),
    };
  };
  const group = new Group(run, runFor);
  const results = await follow(run, group, tasks, driver).catch((cause: unknown) => {
    if (group.followers.length === 0) throw cause;
    for (const { journal, run: own } of group.followers)
      if (isLive(journal))
        own.print('Until the move ends, its sender keeps the old volume attached to its node.');
    throw new Error(`${messageOf(cause)}. Run the command again to go on, or with --abort to go back`, {
      cause,
    });
  });

  for (const { run: own, move, journal, rounds } of group.followers) {
    const oldVolume = move.volume.metadata.name;
    await removeLeftovers(own, journal.copier.namespace);
    results.set(oldVolume, {
      ...(await conclude(own, oldVolume, journal)),
      expectedDowntimeSeconds: rounds.expectedDowntime,
    });
  }
  const evictor =
    group.followers.find(({ eviction }) => eviction) ??
    group.followers.find(({ move }) => run.flags.evict && move.journal.locked);
  // The moves have ended, whatever becomes of this.
  const readiness =
    evictor &&
    (await awaitWorkload(evictor.run, evictor.eviction, driver.patienceSeconds).catch(() =>
      run.signal.throwIfAborted(),
    ));
  for (const result of results.values()) Object.assign(result, readiness);
  return results;
}

/** Resolves, once all moves have ended, to the results of the claims whose move never began. */
async function follow(
  run: MoveRun,
  group: Group,
  tasks: readonly Task[],
  driver: Driver,
): Promise<Map<string, Result>> {
  const waiting = tasks.filter(({ unfinished }) => !unfinished);
  const unmoved = new Map<string, Result>();
  await group.resume(
    tasks.flatMap(({ unfinished }) => unfinished ?? []),
    waiting.map(({ claim }) => claim.metadata.name),
  );
  const stops = new Stops(
    run,
    tasks.map(({ claim }) => refOfClaim(claim)),
  );
  try {
    for (;;) {
      const next = group.isPlaced ? waiting.shift() : undefined;
      if (next) {
        const result = await begin(run, group, next, await plannedBeside(next, group, waiting, driver));
        if (result) unmoved.set(next.claim.spec?.volumeName ?? '', result);
        continue;
      }
      group.awaited = waiting.length;
      driver.supervise?.(group);
      const hold = await group.whyHold();
      for (const follower of group.followers.filter(({ hasEnded }) => !hasEnded))
        await follower.look((own) => ({
          ...group.intentOf(follower, { hold: own.hold ?? hold }),
          quietAt: stops.quietAt,
        }));
      if (waiting.length === 0 && group.followers.every(({ hasEnded }) => hasEnded)) return unmoved;
      // A tenth of the wait so far, since a workload may be down for all of it.
      const stillMs = performance.now() - Math.max(...group.followers.map(({ steppedAt }) => steppedAt));
      await stops.pause(Math.min(Math.max(stillMs / 10, 50), 2000));
    }
  } finally {
    stops.end();
  }
}

function plannedBeside(task: Task, group: Group, waiting: readonly Task[], driver: Driver): Promise<Plan> {
  if (group.isReturning)
    return Promise.resolve({ refusal: { text: 'another claim of the same pod has gone back' } });
  const claims = [
    ...group.followers.map(({ journal }) => journal.claim),
    ...waiting.map(({ claim }) => ({ ...claim.metadata, spec: claim.spec })),
  ];
  return driver.plan(
    task,
    claims.map(({ name, spec }) => ({ name, volume: spec?.volumeName ?? '' })),
  );
}

/** Resolves to the claim's result, unless its move has begun. */
async function begin(run: MoveRun, group: Group, { claim }: Task, plan: Plan): Promise<Result | undefined> {
  if (plan && !('refusal' in plan)) return group.open(plan).then(() => undefined);
  // The others were placed on the understanding that this one follows.
  if (group.followers.length > 0)
    group.rollback ??= {
      reason: `claim ${claim.metadata.name} of the same pod does not move`,
      failed: false,
    };
  if (!plan) return { outcome: 'Unchanged' };
  const reason = refusalText(plan.refusal, run.flags);
  return { outcome: 'Refused', reason, failure: reason };
}
