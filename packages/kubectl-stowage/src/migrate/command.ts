import {
  liveMove,
  openMove,
  progressOfMove,
  sizeOf,
  volumeSpecOf,
  type Journal,
  type Move,
} from '@stowage/claims';
import {
  defineCommand,
  isTerminating,
  keyOf,
  messageOf,
  PersistentVolume,
  PersistentVolumeClaim,
  printable,
  UsageError,
} from '@stowage/reconcile';
import { cleanUp } from './clean-up.ts';
import { aimOf } from './describe.ts';
import { flags } from './flags.ts';
import { conclude, follow } from './follow.ts';
import { prepare } from './prepare.ts';
import type { Run } from './run.ts';
import { satisfies } from './target.ts';

export const migrate = defineCommand({
  description: "move a claim's files to a new volume, under the same name; the old volume is retained",
  args: { claim: 'name of the PersistentVolumeClaim' },
  completes: { claim: PersistentVolumeClaim },
  examples: {
    'Move a claim to the class "fast"': 'data -n shop --to-class fast',
    'See whether it could be smaller': 'data -n shop --size 10Gi --dry-run',
    'Take an interrupted move back': 'data -n shop --abort',
  },
  flags,
  async run({ claim, ...values }, context) {
    const { api, namespace } = await context.connect();
    const name = claim.replace(/^(pvc|persistentvolumeclaims?)\//i, '');
    const run: Run = {
      ...context,
      api,
      flags: values,
      claim: { namespace: values.namespace ?? namespace, name },
      print: (line) => {
        context.print(printable(line));
      },
    };
    const unfinished = await liveMove(api, run.claim);
    const move = unfinished ? await resume(run, unfinished) : await begin(run);
    if (values.dryRun) run.print('This was a dry run, so nothing has changed.');
    if (!move) return;

    const drive = async (): Promise<Journal> => follow(run, unfinished ?? (await openMove(api, move)));
    const journal = await drive().catch((cause: unknown) => {
      throw new Error(`${messageOf(cause)}. Run the command again to go on, or with --abort to go back`, {
        cause,
      });
    });
    await cleanUp(run, journal.copier.namespace);
    await conclude(run, move.volume.metadata.name, journal);
  },
});

async function begin(run: Run): Promise<Move | undefined> {
  const { toClass, size, toAttributesClass, abort, dryRun, copyNamespace = run.claim.namespace } = run.flags;
  const cleaned = !dryRun && (await cleanUp(run, copyNamespace));
  if (!abort && (toClass ?? size ?? toAttributesClass) !== undefined) return prepare(run);
  if (cleaned) return undefined;
  throw abort
    ? new Error(`Claim ${keyOf(run.claim)} has no unfinished move`)
    : new UsageError('Missing --to-class, --size or --to-attributes-class');
}

/** The person agreed to this move when it began, and a workload is waiting, so there is no question. */
async function resume({ api, flags, print }: Run, move: Move): Promise<Move | undefined> {
  const { abort, dryRun } = flags;
  const { journal } = move;
  const { spec } = journal.target;
  const aim = aimOf(journal);
  const differs = !satisfies(spec, [spec, volumeSpecOf(journal)].map(sizeOf), flags);
  if (differs && !abort)
    throw new UsageError(`The claim is already being moved to ${aim}. Finish that move, or --abort it`);
  if (abort && journal.phase === 'Committed') {
    const volume = await api.get(PersistentVolume, { name: journal.newVolume });
    if (volume && !isTerminating(volume))
      throw new UsageError(
        'The move is committed, and can only be finished. Run the command without --abort',
      );
  }
  print(`Found an unfinished move to ${aim}. ${progressOfMove(journal)}.`);
  return dryRun ? undefined : move;
}
