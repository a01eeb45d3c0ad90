// What would become of each claim, from one list of each kind. Each is planned again, live, when its turn comes.
import {
  asClaimUser,
  CoreEvent,
  isLive,
  namesOf,
  NetworkPolicy,
  refTo,
  type Companion,
  type Journal,
  type PlannedMove,
  type PlanSource,
} from '@stowage/claims';
import {
  Job,
  messageOf,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  Secret,
  VolumeAttachment,
} from '@stowage/reconcile';
import { needs, type Access } from '../access.ts';
import { objectionTo, refusalText } from '../moves/objections.ts';
import { refOfClaim, type MoveRun, type Result, type Task } from '../moves/run.ts';
import { groupsOf, sharingSetOf, type Member } from './groups.ts';

/** How many groups are planned at once, which bounds the dry runs in flight. */
const AT_ONCE = 64;

/** A claim's line of the plan, and later of the summary. */
export interface Row extends Task, Omit<Member, 'unfinished'> {
  result: Result;
}

/** What a plan for many claims goes by. */
export interface Setting {
  run: MoveRun;
  source: PlanSource;
  access: Access;
  /** Without `--evict`, a claim in use is copied, and waits until its pods stop. Else it is refused. */
  waitsForPods: boolean;
}

/** All rows, and the groups of those that are to move. */
export async function overviewOf(
  setting: Setting,
  tasks: readonly Task[],
): Promise<{ rows: Row[]; groups: Row[][] }> {
  const rows = await Promise.all(
    tasks.map(async (task): Promise<Row> => {
      const around = await setting.source.consumersIn(refOfClaim(task.claim).namespace);
      const result: Result = { outcome: 'Planned' };
      return { ...task, consumers: around.of(task.claim), pods: around.podsOn(task.claim), result };
    }),
  );
  const candidates = groupsOf(rows);
  const groups: Row[][] = [];
  for (let i = 0; i < candidates.length; i += AT_ONCE)
    groups.push(
      ...(await Promise.all(candidates.slice(i, i + AT_ONCE).map((group) => settle(setting, group)))),
    );
  return { rows, groups: groups.filter((group) => group.length > 0) };
}

function isPlanned({ result }: Row): boolean {
  return result.outcome === 'Planned';
}

export function refusal(reason: string): Result {
  return { outcome: 'Refused', reason, failure: reason };
}

function sharingProblem(row: Row): string | undefined {
  const set = sharingSetOf(row);
  return set && `all replicas of ${set.name} mount it, and would be down at once. Move it by its own name`;
}

/** A claim that stays narrows where the others may go, so they are planned again without it. */
async function settle(setting: Setting, group: readonly Row[]): Promise<Row[]> {
  for (const row of group) {
    const companions = group
      .filter((other) => other !== row)
      .map(({ claim }) => ({ name: claim.metadata.name, volume: claim.spec?.volumeName ?? '' }));
    row.result = await verdictOn(setting, row, companions).catch((error: unknown) => {
      setting.run.signal.throwIfAborted();
      return refusal(messageOf(error));
    });
  }
  const moving = group.filter(isPlanned);
  return moving.length === group.length ? moving : settle(setting, moving);
}

async function verdictOn(setting: Setting, row: Row, companions: Companion[]): Promise<Result> {
  const { run, source } = setting;
  const plan = await row.plan(source, companions);
  if (plan && 'refusal' in plan) return refusal(refusalText(plan.refusal, run.flags));
  const move = row.unfinished ?? plan;
  if (!move) return { outcome: 'Unchanged' };
  const why =
    (plan &&
      (sharingProblem(row) ??
        whyInUse(setting, plan) ??
        (await objectionTo(plan, run.flags, source.reader)))) ??
    (await lackingAccess(setting, move.journal));
  if (why) return refusal(why);
  return {
    outcome: 'Planned',
    live: isLive(move.journal),
    oldVolume: move.volume.metadata.name,
    reason: plan?.whyOffline,
  };
}

export function whyInUse({ run, waitsForPods }: Setting, { users }: PlannedMove): string | undefined {
  return users.length === 0 || run.flags.evict || waitsForPods
    ? undefined
    : `it is in use by ${namesOf(users.map(asClaimUser))}. Pass --evict`;
}

async function lackingAccess({ run, access }: Setting, journal: Journal): Promise<string | undefined> {
  const ofClaims = [
    ...needs(PersistentVolumeClaim, 'create', 'patch', 'delete'),
    ...needs(CoreEvent, 'list'),
  ];
  const own = [
    ...[...needs(PersistentVolume, 'patch'), ...needs(VolumeAttachment, 'list'), ...ofClaims],
    ...(run.flags.evict ? [{ verb: 'create' as const, kind: Pod, subresource: 'eviction' }] : []),
  ];
  const copying = journal.copier.pods
    ? [
        ...needs(Pod, 'create', 'patch', 'delete'),
        ...needs(Secret, 'create'),
        ...needs(NetworkPolicy, 'create'),
      ]
    : needs(Job, 'create', 'delete');
  return (
    (await access.lacking(own, journal.claim.namespace)) ??
    (journal.undoes ? undefined : access.lacking([...ofClaims, ...copying], refTo('job', journal).namespace))
  );
}
