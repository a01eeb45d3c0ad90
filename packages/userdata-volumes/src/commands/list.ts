import { bytesOf, groupBy } from '@stowage/claims';
import {
  defineCommand,
  oneOf,
  PersistentVolume,
  printableJson,
  table,
  UsageError,
  type Cache,
  type Flag,
} from '@stowage/reconcile';
import { UserVolumePool, UserVolumeReceipt } from '../api.ts';
import { Reader } from '../core/reader.ts';
import { quantityOf } from '../core/sizes.ts';
import { homesText } from './batch.ts';
import { outputFlag, periodFlag, textFlag } from './flags.ts';
import { hasBeenIdle, rowOfDispute, rowsOf, type Listed, type Row } from './rows.ts';
import { checkPoolExists, homeAt, keysIn, OWNER_ARGUMENTS, platforms, survey } from './survey.ts';

const POOL = `only this pool: ${OWNER_ARGUMENTS.pool}`;

/** What each order compares, least first. Ties stay in the order of pool and user. */
const ORDERS = {
  pool: () => 0,
  user: ({ user }) => user,
  size: ({ size }) => -(bytesOf(size ?? 0) ?? 0n),
  state: ({ state }) => state,
  'last-used': ({ idleSince }) => Date.parse(idleSince ?? '') || Infinity,
} satisfies Record<string, (row: Row) => string | number | bigint>;
type Order = keyof typeof ORDERS;
const ORDER_NAMES = Object.keys(ORDERS) as Order[];

const sortByFlag: Flag<Order> = {
  description: 'pool, user, size (largest first), state or last-used (longest ago first)',
  placeholder: 'column',
  default: 'pool',
  parse: oneOf(ORDER_NAMES),
  completes: ORDER_NAMES,
};

export const list = defineCommand({
  description: "show each user's volume, its size, who holds it, and when a pod last had it",
  optionalArgs: { name: POOL },
  completes: { name: UserVolumePool },
  examples: {
    "See every user's home": '',
    'Find who has been away for 90 days': '--idle-for 90d --sort-by last-used',
  },
  flags: {
    pool: { ...textFlag(POOL, 'name'), completes: UserVolumePool },
    idleFor: periodFlag('only the homes that no pod has had for this long, such as 90d'),
    sortBy: sortByFlag,
    output: outputFlag('table or json'),
  },
  async run({ name, pool = name, idleFor, sortBy, output }, { connect, print, say }) {
    if (pool !== (name ?? pool)) throw new UsageError('The argument and --pool name different pools');
    // Nothing is decided on this, so the two long lists may be a moment behind.
    const cache = await survey(await connect(), [PersistentVolume, UserVolumeReceipt]);
    if (pool !== undefined) await checkPoolExists(pool, cache);
    const all = await listedIn(cache, pool);
    const chosen = sorted(
      all.filter(({ row }) => idleFor === undefined || hasBeenIdle(row, idleFor)),
      sortBy,
    );
    const rows = chosen.map(({ row }) => row);
    if (output === 'json') print(printableJson(rows));
    else if (all.length === 0) say(`No user${pool ? ` of ${pool}` : ''} has a volume yet.`);
    else if (rows.length === 0) say('No home has been idle for that long.');
    else {
      print(table([HEADINGS, ...chosen.map(cellsOf)]).join('\n'));
      say(totalsOf(rows));
    }
  },
});

async function listedIn(cache: Cache, pool: string | undefined): Promise<Listed[]> {
  const reader = new Reader(cache);
  const all: Listed[] = [];
  for (const key of keysIn(cache, pool)) all.push(...rowsOf(await homeAt(key, reader)));
  for (const platform of platforms)
    for (const dispute of (await platform.disputes?.(reader)) ?? [])
      if (dispute.owner.pool === (pool ?? dispute.owner.pool)) all.push(rowOfDispute(dispute, cache));
  return all;
}

function sorted(all: Listed[], order: Order): Listed[] {
  return all
    .map((listed) => ({ listed, rank: ORDERS[order](listed.row) }))
    .sort((a, b) => Number(a.rank > b.rank) - Number(a.rank < b.rank))
    .map(({ listed }) => listed);
}

const HEADINGS = ['POOL', 'USER', 'VOLUME', 'SIZE', 'STATE', 'CLAIM', 'LAST USED'];

function cellsOf({ row, hasPod }: Listed): string[] {
  const { pool, user, volumeName, size, state, claim, lastUsed } = row;
  const use = hasPod ? 'now' : (lastUsed ?? '<unknown>');
  return [pool, user, volumeName ?? '<none>', size ?? '<unknown>', state, claim ?? '<none>', use];
}

function totalsOf(rows: Row[]): string {
  const bytes = rows.reduce((sum, { size }) => sum + (bytesOf(size ?? 0) ?? 0n), 0n);
  const states = [...groupBy(rows, ({ state }) => [state])].map(
    ([state, { length }]) => `${length} ${state}`,
  );
  return `${homesText(rows.length)}, ${quantityOf(bytes)} in all: ${states.join(', ')}.`;
}
