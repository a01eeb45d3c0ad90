import { eraseVolume, isRefusal, isToBeReclaimed } from '@stowage/claims';
import {
  ConflictError,
  defineCommand,
  durationFlag,
  PersistentVolume,
  poll,
  UsageError,
  type Api,
  type Connection,
  type Flags,
} from '@stowage/reconcile';
import { commonFlags, namespaceFlag, scopeOf, timeoutFlag, type CommonFlags } from '../flags.ts';
import { runWith, type Conclusion, type Run } from '../run.ts';
import { volumeNameOf } from '../selection/subject.ts';
import { counted } from '../wording.ts';
import { amountOf, jsonOf, planLines, type Row } from './rows.ts';
import { survey, type Choice } from './survey.ts';

interface CleanupFlags extends CommonFlags, Omit<Choice, 'name'> {
  allNamespaces: boolean;
  timeout: number;
}

const flags: Flags<CleanupFlags> = {
  namespace: namespaceFlag,
  allNamespaces: {
    description: 'from the claims of all namespaces, and from homes',
    short: 'A',
    default: false,
  },
  olderThan: durationFlag({
    description: 'only volumes that have been retained for this long, such as 7d',
    default: '0s',
    least: '0s',
    most: '3650d',
  }),
  released: { description: 'also delete Released volumes that no move has copied', default: false },
  force: {
    description: 'delete the named volume, though its data or snapshots may still be wanted',
    default: false,
  },
  timeout: timeoutFlag('how long to wait for the storage to delete the volumes', '1m'),
  ...commonFlags,
};

export const cleanup = defineCommand({
  description: 'list the volumes that have outlived their claims, and delete them with their data',
  optionalArgs: { volume: 'only this PersistentVolume' },
  completes: { volume: PersistentVolume },
  examples: {
    'Delete what moves retained over a week ago': '-A --older-than 7d',
    'Also delete other volumes that were released over a month ago': '-A --released --older-than 30d',
    'Only list the retained volumes of a namespace': '-n shop --dry-run',
  },
  flags,
  run({ volume, ...values }, context) {
    const name = volume === undefined ? undefined : volumeNameOf(volume);
    if (values.force && name === undefined)
      throw new UsageError('--force goes only with the name of a volume');
    return runWith(context, values, (run, connection) => {
      const namespace = name === undefined ? scopeOf(values, connection.namespace) : values.namespace;
      return cleanUp(run, connection, { ...values, name, namespace });
    });
  },
});

async function cleanUp(run: Run<CleanupFlags>, connection: Connection, choice: Choice): Promise<Conclusion> {
  const { api, print } = run;
  const rows = await survey(connection, choice);
  if (choice.name !== undefined && rows.length === 0)
    throw new Error(`There is no Released volume ${choice.name}`);
  planLines(rows, choice.namespace).forEach(print);

  const due = rows.filter(({ outcome }) => outcome === 'Planned');
  if (due[0] && !(await run.allows({ verb: 'patch', kind: PersistentVolume })))
    throw new Error('You may not patch persistentvolumes, which is how their storage is told to delete them');
  if (due[0] && !run.flags.dryRun) {
    await run.confirm(`Delete ${amountOf(due)}, with all their data?`);
    // The question may have stood for long.
    const now = new Map((await survey(connection, choice)).map((row) => [row.volume.metadata.uid, row]));
    for (const row of due)
      Object.assign(
        row,
        now.get(row.volume.metadata.uid) ?? { outcome: 'Refused', reason: 'it has changed' },
      );
    for (const row of due.filter(({ outcome }) => outcome === 'Planned'))
      Object.assign(row, await erase(api, row.volume));
    await awaitDeletion(
      run,
      due.filter(({ outcome }) => outcome === 'Planned'),
    );
    for (const { volume, reason } of due)
      if (reason) print(`Volume ${volume.metadata.name} is not deleted: ${reason}.`);
    print(`Deleted ${amountOf(due.filter(({ outcome }) => outcome === 'Deleted'))}.`);
  }
  const kept = rows.filter(({ reason }) => reason).length;
  return {
    json: { volumes: rows.map(jsonOf) },
    failure: kept > 0 ? `${counted(kept, 'volume')} cannot be deleted` : undefined,
  };
}

async function erase(api: Api, volume: PersistentVolume): Promise<Partial<Row>> {
  try {
    if (!isToBeReclaimed(volume)) await eraseVolume(api, volume);
    return {};
  } catch (error) {
    if (!(error instanceof ConflictError || isRefusal(error))) throw error;
    return { outcome: 'Refused', reason: error.message };
  }
}

async function awaitDeletion(
  { api, flags, signal, show }: Run<CleanupFlags>,
  rows: readonly Row[],
): Promise<void> {
  const deadline = performance.now() + flags.timeout * 1000;
  await poll(signal, async () => {
    const left = new Map((await api.list(PersistentVolume)).map((volume) => [volume.metadata.uid, volume]));
    const waiting = rows.filter(({ volume }) => left.has(volume.metadata.uid));
    if (waiting.length > 0 && performance.now() < deadline) {
      show(`Waiting for the storage to delete ${counted(waiting.length, 'volume')}`);
      return undefined;
    }
    for (const row of rows) {
      const volume = left.get(row.volume.metadata.uid);
      const reason =
        volume &&
        `its storage has been told to, and ${volume.status?.message ? `says: ${volume.status.message}` : 'has not done so yet'}`;
      Object.assign(row, { outcome: volume ? 'Failed' : 'Deleted', reason });
    }
    return true;
  });
}
