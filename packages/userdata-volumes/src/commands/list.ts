import { pointsAt } from '@stowage/claims';
import {
  defineCommand,
  keyOf,
  oneOf,
  PersistentVolume,
  printableJson,
  table,
  type Cache,
} from '@stowage/reconcile';
import { UserVolumePool, UserVolumeReceipt } from '../api.ts';
import { holderNames } from '../core/answer.ts';
import { knownVolumeName } from '../core/facts.ts';
import { recordedVolumes, type Home } from '../core/home.ts';
import { homeKeyOf, IN_USE, keyFor, LAST_USED, ownerAt } from '../core/keys.ts';
import type { Dispute } from '../core/platform.ts';
import { Reader } from '../core/reader.ts';
import { homeAt, OWNER_ARGUMENTS, platforms, survey } from './survey.ts';

/** A row of the output. What is absent or unknown is `null`. */
interface Row {
  pool: string;
  user: string;
  volumeName: string | null;
  size: string | null;
  /** `InUse`, `Idle`, `Parked`, or the reason why nobody can have the home. */
  state: string;
  claim: string | null;
  heldBy: string[];
  /** When the last use ended. */
  lastUsed: string | null;
}

export const list = defineCommand({
  description: "show each user's volume, its size, who holds it, and when it was last used",
  optionalArgs: { pool: `only this pool: ${OWNER_ARGUMENTS.pool}` },
  completes: { pool: UserVolumePool },
  examples: { "See every user's home": '' },
  flags: {
    output: {
      description: 'table or json',
      short: 'o',
      placeholder: 'format',
      default: 'table',
      parse: oneOf(['table', 'json']),
    },
  },
  async run({ pool, output }, { connect, print, say }) {
    const cache = await survey(await connect());
    const keys = new Set([
      ...cache.list(PersistentVolume).flatMap((volume) => homeKeyOf(volume) ?? []),
      ...cache.list(UserVolumeReceipt).map(({ spec }) => keyFor(spec)),
    ]);
    const reader = new Reader(cache);
    const all: Row[] = [];
    for (const key of [...keys].sort()) all.push(...rowsOf(await homeAt(key, reader)));
    for (const platform of platforms)
      for (const dispute of (await platform.disputes?.(reader)) ?? []) all.push(rowOfDispute(dispute, cache));

    const rows = all.filter((row) => row.pool === (pool ?? row.pool));
    if (output === 'json') print(printableJson(rows));
    else if (rows.length === 0) say(`No user${pool ? ` of ${pool}` : ''} has a volume yet.`);
    else table([HEADINGS, ...rows.map(cellsOf)]).forEach(print);
  },
});

const UNUSED = { size: null, claim: null, heldBy: [], lastUsed: null };

function rowOfDispute({ owner, volumeName }: Dispute, cache: Cache): Row {
  const size = cache.get(PersistentVolume, { name: volumeName })?.spec?.capacity?.['storage'] ?? null;
  return { ...owner, volumeName, state: 'BadMapEntry', ...UNUSED, size };
}

function rowsOf(home: Home): Row[] {
  const owner = ownerAt(home.key);
  const volumes = recordedVolumes(home);
  if (volumes.length === 0) {
    const volumeName = knownVolumeName(home) ?? null;
    return [{ ...owner, volumeName, state: 'VolumeLost', ...UNUSED }];
  }
  return volumes.map((volume) => {
    const claim = home.claims.find((claim) => pointsAt(volume, claim));
    const heldBy = claim ? holderNames(home, claim) : [];
    const use = heldBy.length > 0 ? 'InUse' : 'Idle';
    const noted = volume.metadata.annotations?.[LAST_USED];
    return {
      ...owner,
      volumeName: volume.metadata.name,
      size: volume.spec?.capacity?.['storage'] ?? null,
      state: home.obstacle?.reason ?? (claim ? use : 'Parked'),
      claim: claim ? keyOf(claim.metadata) : null,
      heldBy,
      lastUsed: heldBy.length > 0 || noted === IN_USE ? null : (noted ?? null),
    };
  });
}

const HEADINGS = ['POOL', 'USER', 'VOLUME', 'SIZE', 'STATE', 'CLAIM', 'LAST USED'];

function cellsOf({ pool, user, volumeName, size, state, claim, heldBy, lastUsed }: Row): string[] {
  const use = heldBy.length > 0 ? 'now' : (lastUsed ?? '<unknown>');
  return [pool, user, volumeName ?? '<none>', size ?? '<unknown>', state, claim ?? '<none>', use];
}
