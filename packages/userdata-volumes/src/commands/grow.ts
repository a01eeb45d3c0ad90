import { isLarger, sizeFlag } from '@stowage/claims';
import { defineCommand, keyOf, PersistentVolume } from '@stowage/reconcile';
import { UserVolumePool } from '../api.ts';
import { keyFor, WANTED_SIZE, type Owner } from '../core/keys.ts';
import { wantedSizeOf } from '../core/sizes.ts';
import { capacityOf } from '../core/volume-annotations.ts';
import { whyFixed } from '../pools/classes.ts';
import { changeOne, servableVolume, type Change } from './change.ts';
import { changeFlags } from './flags.ts';
import { checkOwner, describe, homeAt, OWNER_ARGUMENTS, type Sight } from './survey.ts';

export const grow = defineCommand({
  description: 'give one user more room: at once if their home has a claim, and else at its next use',
  args: OWNER_ARGUMENTS,
  completes: { pool: UserVolumePool },
  examples: { 'Give a user 50Gi': 'homes student-7 --size 50Gi' },
  flags: {
    size: {
      ...sizeFlag("the least size of the home, which the pool's maxSize does not bound"),
      required: true,
    },
    ...changeFlags,
  },
  run({ pool, user, size = '', ...flags }, context) {
    const owner = { pool, user };
    checkOwner(owner);
    return changeOne(owner, (sight) => planGrowth(owner, size, sight), flags, context);
  },
});

/** One write. The controller grows whichever claim has the volume, now or later. */
async function planGrowth(owner: Owner, size: string, { api, reader }: Sight): Promise<Change | string> {
  const home = await homeAt(keyFor(owner), reader);
  const volume = servableVolume(home);
  if (!home.pool) throw new Error(home.refusal?.message);
  const capacity = capacityOf(volume);
  const subject = `home of ${describe(owner)}`;
  const change = (action: string, wanted: string | null, result: string): Change => ({
    volume,
    action,
    async perform() {
      await api.patch(PersistentVolume, volume, { metadata: { annotations: { [WANTED_SIZE]: wanted } } });
      return [result];
    },
  });

  if (!isLarger(size, capacity)) {
    const enough = `The ${subject} has ${capacity}, and never shrinks`;
    const pending = wantedSizeOf(volume);
    if (pending === undefined || !isLarger(pending, capacity)) return enough;
    return change(`Ask no longer for ${pending} for the ${subject}`, null, enough);
  }
  const why = whyFixed(volume.spec?.storageClassName ?? '', reader.cache);
  if (why) throw new Error(`The ${subject} stays at ${capacity}, since ${why}. See "homes migrate"`);
  const when = home.claim ? `now, as claim ${keyOf(home.claim.metadata)}` : 'at its next use';
  return change(
    `Grow the ${subject} from ${capacity} to ${size}, for good`,
    size,
    `The ${subject} grows to ${size} ${when}`,
  );
}
