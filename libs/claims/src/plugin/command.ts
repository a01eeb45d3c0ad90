import {
  defineCommand,
  isTerminating,
  messageOf,
  PersistentVolume,
  printable,
  UsageError,
} from '@stowage/reconcile';
import { progressOfMove } from '../migrate/advance.ts';
import { openMove } from '../migrate/begin.ts';
import { liveMove, type Journal, type Move } from '../migrate/journal.ts';
import { bytesOf } from '../quantity.ts';
import { sizeOf } from '../spec.ts';
import { flags } from './flags.ts';
import { conclude, follow } from './follow.ts';
import { prepare } from './prepare.ts';
import type { Run } from './run.ts';

export const migrateCommand = defineCommand({
  description: "Moves a claim's files to a new volume, under the same claim name. The old volume is retained",
  args: { claim: 'name of the PersistentVolumeClaim' },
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
    const move = unfinished ? await resume(run, unfinished) : await prepare(run);
    if (values.dryRun) run.print('This was a dry run, so nothing has changed.');
    if (!move) return;

    const drive = async (): Promise<Journal> => follow(run, unfinished ?? (await openMove(api, move)));
    const journal = await drive().catch((cause: unknown) => {
      throw new Error(`${messageOf(cause)}. Run the command again to go on, or with --abort to go back`, {
        cause,
      });
    });
    await conclude(run, move.volume.metadata.name, journal);
  },
});

/** The person agreed to this move when it began, and a workload is waiting, so there is no question. */
async function resume({ api, flags, print }: Run, move: Move): Promise<Move | undefined> {
  const { toClass, size, abort, dryRun } = flags;
  const { journal } = move;
  const { target } = journal;
  const aim = `${sizeOf(target.spec)} of class ${String(target.spec.storageClassName)}`;
  const differs =
    (toClass !== undefined && toClass !== target.spec.storageClassName) ||
    (size !== undefined && bytesOf(size) !== bytesOf(sizeOf(target.spec)));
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
