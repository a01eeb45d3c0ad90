import {
  claimOf,
  isParked,
  lastClaimOf,
  listedSource,
  planMove,
  pointsAt,
  standInFor,
  type PlanSource,
} from '@stowage/claims';
import {
  defineCommand,
  PersistentVolume,
  PersistentVolumeClaim,
  someOf,
  UsageError,
  type Flags,
} from '@stowage/reconcile';
import { homesToMove, POOL, recordOn, type HomeToMove } from '@stowage/userdata-volumes/commands';
import { Access } from '../access.ts';
import { moveAll } from '../batch/move-all.ts';
import { asksForChange, targetFlags, type TargetFlags } from '../migrate/flags.ts';
import { isAsAsked, requestFor, whyNotResume } from '../migrate/target.ts';
import { refused, type Plan, type Task } from '../moves/run.ts';
import { runWith } from '../run.ts';

/** Whoever can create pods where a home is copied can mount it. Every cluster has this one, and keeps users out of it. */
const COPY_NAMESPACE = 'kube-system';

const flags: Flags<TargetFlags> = {
  ...targetFlags,
  evict: {
    description: 'also move the homes that are in use, and evict their pods once the copy is ready',
    default: false,
  },
  copyNamespace: {
    ...targetFlags.copyNamespace,
    description: `namespace of the copying pods, whose users can read the homes (default: ${COPY_NAMESPACE}, and for a home in use its own)`,
  },
};

export const migrate = defineCommand({
  description: "move a pool's homes to new volumes; the old volumes are retained",
  args: { pool: POOL.description },
  optionalArgs: { user: "only this user's home" },
  completes: { pool: POOL.completes },
  examples: { 'Move all parked homes to the class "fast"': 'homes --to-class fast' },
  flags,
  run: ({ pool, user, ...values }, context) =>
    runWith(context, values, async (run, connection) => {
      const { homes, firstClass } = await homesToMove(connection, pool, user);
      const begins = asksForChange(values) && !values.abort;
      const tasks = homes
        .filter(({ unfinished }) => begins || unfinished)
        .map((home) => taskFor(home, values));
      if (!begins && tasks.length === 0)
        throw values.abort
          ? new Error('None of these homes has an unfinished move')
          : new UsageError('Missing --to-class, --to-node, --to-zone or --to-attributes-class');
      const { toClass = firstClass } = values;
      const notes =
        user === undefined && begins && toClass !== firstClass
          ? [
              `New users get ${firstClass ? `class ${firstClass}` : 'the default class'} until you change the claim template of ${pool}.`,
            ]
          : [];
      const source = listedSource(run.api, { clusterWide: true });
      return moveAll({
        run,
        source,
        tasks,
        notes,
        access: new Access(run.allows),
        noun: 'home',
        waitsForPods: false,
      });
    }),
});

function taskFor(home: HomeToMove, values: TargetFlags): Task {
  const { user, volume, unfinished } = home;
  const claim = home.claim ?? standInFor(volume, values.copyNamespace ?? COPY_NAMESPACE);
  if (!unfinished) return { user, claim, plan: (source) => planHome(source, home, values) };
  const why = whyNotResume(unfinished.journal, values);
  return {
    user,
    unfinished,
    claim: claimOf(unfinished.journal),
    plan: () => Promise.resolve(why ? refused(why) : undefined),
  };
}

/** The user may have come or gone since the homes were listed. */
async function planHome(source: PlanSource, listed: HomeToMove, values: TargetFlags): Promise<Plan> {
  const { reader } = source;
  const volume = await reader.get(PersistentVolume, listed.volume.metadata);
  const home = volume && recordOn(volume, listed);
  if (!volume || !home) return refused('it is no longer the same volume');
  const copyNamespace = values.copyNamespace ?? COPY_NAMESPACE;
  const standIn = standInFor(volume, copyNamespace);
  if (await isAsAsked(reader, standIn, values)) return undefined;
  if (listed.problem) return refused(listed.problem);
  if (isParked(volume))
    return planMove(source, { ...requestFor(standIn, values), home, whyOffline: 'it is parked' });

  const claim = await reader.get(PersistentVolumeClaim, lastClaimOf(volume) ?? { name: '' });
  if (!claim || !pointsAt(volume, claim))
    return refused('it has no claim, and userdata-volumes has not parked it');
  const isIdle = claim.metadata.uid === listed.claim?.metadata.uid && listed.heldBy.length === 0;
  if (!isIdle && !values.evict)
    return refused(
      `it is in use${listed.heldBy.length > 0 ? ` by ${someOf(listed.heldBy)}` : ''}. Pass --evict`,
    );
  return planMove(source, {
    ...requestFor(claim, isIdle ? { ...values, copyNamespace, offline: true } : values),
    home,
  });
}
