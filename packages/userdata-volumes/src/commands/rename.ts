import { parkVolume } from '@stowage/claims';
import { defineCommand, PersistentVolume, unlessConflict, UsageError } from '@stowage/reconcile';
import { UserVolumePool } from '../api.ts';
import type { Home } from '../core/home.ts';
import {
  ADOPTED_CLAIM,
  GIVEN_CLAIM,
  givenNow,
  homeAnnotations,
  homeKeyOf,
  keyFor,
  type Owner,
} from '../core/keys.ts';
import { objectionTo } from './adoptable.ts';
import { changeOne, servableVolume, settle, type Change, type Patience } from './change.ts';
import { changeFlags, timeoutFlag } from './flags.ts';
import { checkUnheld, claimsToGo, deleting, forget, leftVolume, updateReceipt, vacate } from './leaving.ts';
import { checkOwner, describe, homeAt, OWNER_ARGUMENTS, type Sight } from './survey.ts';

export const rename = defineCommand({
  description: "give a home to its user's new name; the old name starts with an empty one",
  args: { pool: OWNER_ARGUMENTS.pool, old: OWNER_ARGUMENTS.user, new: 'the name that they have from now on' },
  completes: { pool: UserVolumePool },
  examples: { "Follow a change of a user's name": 'homes student-7 graduate-7' },
  flags: { ...changeFlags, timeout: timeoutFlag('an idle claim to go') },
  run({ pool, old, new: user, timeout, ...flags }, context) {
    const [from, to] = [
      { pool, user: old },
      { pool, user },
    ];
    [from, to].forEach(checkOwner);
    if (old === user) throw new UsageError('OLD and NEW are the same');
    const patience = { signal: context.signal, timeout };
    return changeOne(from, (sight) => planRename(from, to, sight, patience), flags, context);
  },
});

async function planRename(from: Owner, to: Owner, sight: Sight, patience: Patience): Promise<Change> {
  const home = await homeAt(keyFor(from), sight.reader);
  // An earlier run has written the record, or somebody has by hand.
  const left = leftVolume(home);
  const isRecorded = left !== undefined && homeKeyOf(left) === keyFor(to) && !home.volume;
  const volume = isRecorded ? left : servableVolume(home);
  if (!isRecorded) {
    await checkUnheld(home, volume, sight.lister);
    await heirOf(volume, home, to, sight);
  }
  const { name } = volume.metadata;
  return {
    volume,
    action: `Give volume ${name} of ${describe(from)}, and all its files, to ${JSON.stringify(to.user)}${deleting(claimsToGo(home))}`,
    async perform() {
      await settle(patience, () => advance(home, name, to, sight));
      return [`Volume ${name} is the home of ${describe(to)}`];
    },
  };
}

/** One write takes the volume from the old name and gives it to the new, so it is at no moment both's or nobody's. */
async function advance(confirmed: Home, name: string, to: Owner, sight: Sight): Promise<string | undefined> {
  const { api, reader } = sight;
  const home = await homeAt(confirmed.key, reader);
  const volume = await api.get(PersistentVolume, { name });
  if (!volume) throw new Error(`Volume ${name} has just been deleted`);
  if (homeKeyOf(volume) !== keyFor(to)) {
    servableVolume(home);
    const awaited = await vacate(confirmed, home, volume, api);
    if (awaited) return awaited;
    await updateReceipt(api, home, volume);
    const heir = await heirOf(volume, home, to, sight);
    const annotations = { ...homeAnnotations(to), ...givenNow(), [ADOPTED_CLAIM]: null, [GIVEN_CLAIM]: null };
    // As after an adoption, the receipt keeps a controller that lags from making a second volume.
    await updateReceipt(api, heir, await parkVolume(api, volume, { annotations })).catch(unlessConflict);
  }
  return forget(home.key, name, sight);
}

/** The new name's home. Throws unless it can take the volume. */
async function heirOf(volume: PersistentVolume, home: Home, to: Owner, { reader }: Sight): Promise<Home> {
  const heir = await homeAt(keyFor(to), reader);
  const objection = objectionTo({ volume, claim: undefined }, heir, home.key);
  if (objection) throw new Error(objection);
  return heir;
}
