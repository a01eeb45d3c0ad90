import { handOver, HOME_POOL, HOME_USER, MADE_FROM, pointsAt, retainVolume } from '@stowage/claims';
import {
  defineCommand,
  isTerminating,
  keyOf,
  objectRef,
  PersistentVolume,
  PersistentVolumeClaim,
  UsageError,
  type Manifest,
  type Ref,
} from '@stowage/reconcile';
import { UserVolumePool } from '../api.ts';
import type { Home } from '../core/home.ts';
import { AWAITS_VOLUME, homeKeyOf, keyFor, NO_RECORD, OFFER_PREFIX, type Owner } from '../core/keys.ts';
import { capacityOf, returningClaimSpec, unfinishedGrowth } from '../core/volume-annotations.ts';
import { changeOne, servableVolume, settle, type Change, type Patience } from './change.ts';
import { changeFlags, timeoutFlag } from './flags.ts';
import { checkUnheld, claimsToGo, deleting, forget, leftVolume, updateReceipt, vacate } from './leaving.ts';
import { checkOwner, describe, homeAt, OWNER_ARGUMENTS, type Sight } from './survey.ts';

export const release = defineCommand({
  description: "make a user's volume a plain claim again, with its files; it is then no longer their home",
  args: OWNER_ARGUMENTS,
  completes: { pool: UserVolumePool },
  examples: { 'Give a home back to a hub': 'homes student-7 --claim jupyterhub/claim-student-7' },
  flags: {
    claim: {
      description: 'the claim that is to have the volume (default: the one that has it now)',
      placeholder: 'namespace/name',
      default: undefined as Ref | undefined,
      parse: objectRef,
    },
    ...changeFlags,
    timeout: timeoutFlag('an idle claim to go'),
  },
  run({ pool, user, claim, timeout, ...flags }, context) {
    const owner = { pool, user };
    checkOwner(owner);
    const patience = { signal: context.signal, timeout };
    return changeOne(owner, (sight) => planRelease(owner, claim, sight, patience), flags, context);
  },
});

async function planRelease(
  owner: Owner,
  asked: Ref | undefined,
  sight: Sight,
  patience: Patience,
): Promise<Change> {
  const { api, reader, lister } = sight;
  const home = await homeAt(keyFor(owner), reader);
  // An earlier run has taken the record off, or somebody has by hand.
  const left = leftVolume(home);
  const volume = left && homeKeyOf(left) === undefined && !home.volume ? left : servableVolume(home);
  const { name } = volume.metadata;
  // The name of an earlier claim may be another user's by now.
  const holder = home.claims.find((claim) => pointsAt(volume, claim))?.metadata;
  const place = asked ?? (holder && { namespace: holder.namespace, name: holder.name });
  if (!place) throw new UsageError(`No claim has volume ${name} now. Pass --claim`);
  const claim = await claimAt(place, volume, sight);
  if (volume === home.volume) await checkUnheld(home, volume, lister, claim);
  // A missing namespace or a full quota shows before an idle claim has gone.
  if (!claim) await api.dryRun.create(PersistentVolumeClaim, claimFor(volume, place));

  return {
    volume,
    action: `Give volume ${name} of ${describe(owner)}, and all its files, to claim ${keyOf(place)}${deleting(claimsToGo(home, claim))}`,
    async perform() {
      await settle(patience, () => advance(home, name, place, sight));
      return [`Volume ${name} belongs to claim ${keyOf(place)}, and is no longer a home. It stays Retain`];
    },
  };
}

/** The claim comes first, so that one write can take the record off and reserve the volume for it. */
async function advance(confirmed: Home, name: string, place: Ref, sight: Sight): Promise<string | undefined> {
  const { api, reader } = sight;
  const home = await homeAt(confirmed.key, reader);
  const volume = await api.get(PersistentVolume, { name });
  if (!volume) throw new Error(`Volume ${name} has just been deleted`);
  let claim = await claimAt(place, volume, sight);
  if (!claim || homeKeyOf(volume) !== undefined) {
    servableVolume(home);
    const awaited = await vacate(confirmed, home, volume, api, claim);
    if (awaited) return awaited;
    await updateReceipt(api, home, volume);
    claim ??= await api.create(PersistentVolumeClaim, claimFor(volume, place));
    if (pointsAt(volume, claim)) await retainVolume(api, volume, { annotations: NO_RECORD });
    else await handOver(api, volume, claim, { annotations: { ...NO_RECORD, ...unfinishedGrowth(volume) } });
  }
  const offers = Object.keys(claim.metadata.labels ?? {}).filter((key) => key.startsWith(OFFER_PREFIX));
  const labels = offers.length > 0 ? Object.fromEntries(offers.map((key) => [key, null])) : undefined;
  const annotations = { [HOME_POOL]: null, [HOME_USER]: null, [MADE_FROM]: null, [AWAITS_VOLUME]: null };
  await api.patch(PersistentVolumeClaim, claim, { metadata: { labels, annotations } });
  return forget(home.key, name, sight);
}

/** Throws if a claim has the name and cannot have the volume, or if the volume is neither a home nor that claim's. */
async function claimAt(
  place: Ref,
  volume: PersistentVolume,
  { api }: Sight,
): Promise<PersistentVolumeClaim | undefined> {
  const { metadata } = volume;
  const claim = await api.get(PersistentVolumeClaim, place);
  if (claim && isTerminating(claim)) throw new Error(`Claim ${keyOf(place)} is being deleted`);
  if (claim && claim.spec?.volumeName !== metadata.name)
    throw new Error(
      `Claim ${keyOf(place)} exists, and is not for volume ${metadata.name}. Pass another --claim`,
    );
  if (homeKeyOf(volume) === undefined && !(claim && pointsAt(volume, claim)))
    throw new Error(
      `Volume ${metadata.name} is no longer recorded as a home, and claim ${keyOf(place)} does not have it. ` +
        `Run "kubectl stowage restore ${metadata.name} --as ${keyOf(place)}", and then this again`,
    );
  return claim;
}

/** The write that removes the annotation makes Kubernetes look at the claim again. */
function claimFor(volume: PersistentVolume, place: Ref): Manifest<PersistentVolumeClaim> {
  return {
    metadata: { ...place, annotations: { [AWAITS_VOLUME]: 'true' } },
    spec: returningClaimSpec(volume, capacityOf(volume)),
  };
}
