import { isLive, liveMove, openMove, progressOfMove, sizeOf, volumeSpecOf, type Move } from '@stowage/claims';
import {
  defineCommand,
  isTerminating,
  keyOf,
  messageOf,
  PersistentVolume,
  PersistentVolumeClaim,
  printableJson,
  UsageError,
} from '@stowage/reconcile';
import { cleanUp } from './clean-up.ts';
import { aimOf } from './describe.ts';
import { conclude } from './conclude.ts';
import { measureDowntime } from './downtime.ts';
import { flags, usageProblem } from './flags.ts';
import { follow, type Ending } from './follow.ts';
import { screenOn } from './screen.ts';
import { statusLines } from './status.ts';
import { prepare } from './prepare.ts';
import type { Result, Run } from './run.ts';
import { satisfies } from './target.ts';

export const migrate = defineCommand({
  description: "move a claim's data to a new volume, under the same name; the old volume is retained",
  optionalArgs: { claim: 'name of the PersistentVolumeClaim' },
  completes: { claim: PersistentVolumeClaim },
  examples: {
    'Move a claim to the class "fast", with seconds of downtime': 'data -n shop --to-class fast --evict',
    'Move a local volume off its node': 'data -n shop --to-node node-b --evict',
    'See whether it could be smaller': 'data -n shop --size 10Gi --dry-run',
    'List the unfinished moves': '--status -A',
    'Take an interrupted move back': 'data -n shop --abort',
  },
  flags,
  async run({ claim, ...values }, context) {
    const problem = usageProblem(values, claim);
    if (problem) throw new UsageError(problem);
    const { api, allows, namespace: usual } = await context.connect();
    const namespace = values.namespace ?? usual;
    const name = claim?.replace(/^(pvc|persistentvolumeclaims?)\//i, '');
    const json = values.output === 'json';
    if (values.status || name === undefined) {
      const lines = await statusLines(api, {
        namespace: values.allNamespaces ? undefined : namespace,
        name,
        json,
      });
      lines.forEach(context.print);
      return;
    }

    const screen = screenOn(json ? process.stderr : process.stdout);
    const run: Run = { ...context, ...screen, api, allows, flags: values, claim: { namespace, name } };
    const { failure, ...result } = await moveClaim(run).finally(() => screen.show(''));
    if (json) context.print(printableJson({ namespace, claim: name, ...result }));
    if (failure) throw new Error(failure);
  },
});

async function moveClaim(run: Run): Promise<Result & { failure?: string }> {
  const { api, flags, print } = run;
  const unfinished = await liveMove(api, run.claim);
  if (unfinished) await resume(run, unfinished);
  const move: (Move & { whyOffline?: string }) | undefined = unfinished ?? (await begin(run));
  if (flags.dryRun) print('This was a dry run, so nothing has changed.');
  if (!move) return { outcome: 'Unchanged' };
  const oldVolume = move.volume.metadata.name;
  if (flags.dryRun)
    return { outcome: 'Planned', live: isLive(move.journal), oldVolume, reason: move.whyOffline };

  const drive = async (): Promise<Ending> => follow(run, unfinished ?? (await openMove(api, move)));
  const { journal, expectedDowntime, eviction } = await drive().catch((cause: unknown) => {
    if (isLive(move.journal))
      print('Until the move ends, its sender keeps the old volume attached to its node.');
    throw new Error(`${messageOf(cause)}. Run the command again to go on, or with --abort to go back`, {
      cause,
    });
  });
  await cleanUp(run, journal.copier.namespace);
  const result = await conclude(run, oldVolume, journal);
  // The move has ended, whatever becomes of this.
  const downtimeSeconds = eviction?.ready
    ? await measureDowntime(run, eviction).catch(() => undefined)
    : undefined;
  return { ...result, expectedDowntimeSeconds: expectedDowntime, downtimeSeconds };
}

async function begin(run: Run): Promise<Move | undefined> {
  const { toClass, size, toAttributesClass, toNode, toZone, abort, dryRun, copyNamespace } = run.flags;
  const cleaned = !dryRun && (await cleanUp(run, copyNamespace ?? run.claim.namespace));
  if (!abort && (toClass ?? size ?? toAttributesClass ?? toNode ?? toZone) !== undefined) return prepare(run);
  if (cleaned) return undefined;
  throw abort
    ? new Error(`Claim ${keyOf(run.claim)} has no unfinished move`)
    : new UsageError('Missing --to-class, --to-node, --to-zone, --size or --to-attributes-class');
}

/** The person agreed to this move when it began, and a workload may be waiting, so there is no question. */
async function resume({ api, flags, print }: Run, { journal }: Move): Promise<void> {
  const { abort, toNode, toZone, maxDowntime } = flags;
  const { node, zone } = journal.target.placement?.destination ?? {};
  const { spec } = journal.target;
  const aim = aimOf(journal);
  const differs =
    !satisfies(spec, [spec, volumeSpecOf(journal)].map(sizeOf), flags) ||
    (toNode ?? node) !== node ||
    (toZone ?? zone) !== zone;
  if (differs && !abort)
    throw new UsageError(`The claim is already being moved to ${aim}. Finish that move, or --abort it`);
  if (maxDowntime !== undefined && !isLive(journal))
    throw new UsageError('The unfinished move is offline, so --max-downtime cannot be kept');
  if (abort && journal.phase === 'Committed') {
    const volume = await api.get(PersistentVolume, { name: journal.newVolume });
    if (volume && !isTerminating(volume))
      throw new UsageError(
        'The move is committed, and can only be finished. Run the command without --abort',
      );
  }
  print(`Found an unfinished move to ${aim}. ${progressOfMove(journal)}.`);
}
