import {
  eraseVolume,
  harmedByErasing,
  isParked,
  isProvisioned,
  isToBeReclaimed,
  pointsAt,
} from '@stowage/claims';
import {
  ConflictError,
  defineCommand,
  durationFlag,
  keyOf,
  PersistentVolume,
  PersistentVolumeClaim,
  poll,
  printable,
  type Api,
} from '@stowage/reconcile';
import { UserVolumePool, UserVolumeReceipt } from '../api.ts';
import { namesOf, usersOf } from '../core/claim-users.ts';
import { knownVolumeName } from '../core/facts.ts';
import { isOurs, podsOn, recordedVolumes, type Home } from '../core/home.ts';
import { homeKeyOf, NO_RECORD, ownerAt, SHARES_STORAGE_WITH } from '../core/keys.ts';
import { isMoving, successorOf } from '../core/moves.ts';
import type { Reader } from '../core/reader.ts';
import { checkOwner, describe, homeAt, liveHome, OWNER_ARGUMENTS, platformOf } from './survey.ts';

export const purge = defineCommand({
  description: "delete a departed user's volume and its files for good, or forget a volume that is lost",
  args: OWNER_ARGUMENTS,
  completes: { pool: UserVolumePool },
  examples: { "Erase a departed user's home": 'homes student-7' },
  flags: {
    yes: { description: 'do not ask', short: 'y', default: false },
    timeout: durationFlag({
      description: 'how long to wait for the storage to delete the volume',
      default: '1m',
      least: '0s',
      most: '24h',
    }),
  },
  async run({ pool, user, yes, timeout }, { connect, confirm, print, signal }) {
    const owner = { pool, user };
    checkOwner(owner);
    const cluster = await connect();
    const before = await liveHome(owner, cluster);
    const name = await volumeToPurge(before.home, before.reader, cluster.api);
    const exists = before.home.volumes.some(({ metadata }) => metadata.name === name);
    const subject = `volume ${name} of ${describe(owner)}`;
    if (!yes) await confirm(exists ? `Delete ${subject}, and all its files?` : `Forget the lost ${subject}?`);

    // The user may have come back while the question stood, or a lost volume have been restored.
    const { home, reader } = yes ? before : await liveHome(owner, cluster);
    const now = await volumeToPurge(home, reader, cluster.api);
    if (now !== name || home.volume?.metadata.uid !== before.home.volume?.metadata.uid)
      throw new Error(`The home of ${describe(owner)} has just changed`);
    const deadline = Date.now() + timeout * 1000;
    await poll(signal, async () => {
      const awaited = await advance(home, name, reader, cluster.api).catch(raced);
      if (awaited && Date.now() > deadline) throw new Error(`${awaited}. Run this again to finish`);
      return awaited ? undefined : true;
    });
    print(printable(`${exists ? 'Deleted' : 'Forgot'} ${subject}.`));
    for (const { metadata } of reader.cache
      .list(PersistentVolume)
      .filter((each) => successorOf(each, home.key)))
      print(
        `Volume ${metadata.name} has their files from before a move: kubectl stowage cleanup ${metadata.name} --force`,
      );
  },
});

/** Throws unless the home is free to go. */
async function volumeToPurge(home: Home, reader: Reader, api: Api): Promise<string> {
  const who = describe(ownerAt(home.key));
  const name = home.volume?.metadata.name ?? knownVolumeName(home);
  if (recordedVolumes(home).length > 1 || (home.volume && isMoving(home.volume)))
    throw new Error(home.obstacle?.message);
  if (name === undefined)
    throw new Error(`No volume is on record for ${who}. See "list" for the exact names`);
  const volume = home.volumes.find(({ metadata }) => metadata.name === name);
  if (volume && volume !== home.volume && !isBeingReclaimed(volume))
    throw new Error(`Volume ${name} is no longer recorded as the home of ${who}, so it is left alone`);

  const foreign = home.claims.filter((claim) => volume && pointsAt(volume, claim) && !isOurs(home, claim));
  // Whoever waits for a lost volume holds nothing, and is served once it is forgotten.
  const requesters = volume ? home.requesters : [];
  const users = await Promise.all(
    ownClaims(home).map(async (claim) =>
      volume ? usersOf(api, claim) : { pods: podsOn(home, claim), workloads: [] },
    ),
  );
  const holders = [
    ...requesters.map(({ kind, object }) => `${kind.kind} ${keyOf(object.metadata)}`),
    ...users.flatMap(namesOf),
    ...foreign.map(({ metadata }) => `claim ${keyOf(metadata)}`),
  ];
  if (holders.length > 0) throw new Error(`The home of ${who} is held by ${holders.join(', ')}`);
  const problem = home.volume && erasureProblem(home.volume, reader.cache.list(PersistentVolume));
  if (problem) throw new Error(`Volume ${name} ${problem}, delete the PersistentVolume, and run this again`);
  return name;
}

/** Storage is erased only if it was provisioned for this volume alone. A driver would erase any that it is told to. */
function erasureProblem(volume: PersistentVolume, all: PersistentVolume[]): string | undefined {
  const twin =
    volume.metadata.annotations?.[SHARES_STORAGE_WITH] ?? harmedByErasing(volume, all)?.metadata.name;
  if (twin !== undefined)
    return `shares its storage with volume ${twin}, so it is not erased. To let go of it`;
  return isProvisioned(volume) ? undefined : 'was made by hand, so it is not erased. Erase its disk';
}

/** Takes the next step, and resolves to what must happen before another. The receipt goes last, so a rerun goes on. */
async function advance(confirmed: Home, name: string, reader: Reader, api: Api): Promise<string | undefined> {
  const home = await homeAt(confirmed.key, reader);
  const volume = await api.get(PersistentVolume, { name });
  if (!volume) {
    // One that a restore left unbound would keep the user from starting again.
    for (const claim of ownClaims(home).filter(({ spec }) => spec?.volumeName === name))
      await api.delete(PersistentVolumeClaim, claim);
    const owner = ownerAt(home.key);
    await platformOf(owner.pool)?.forget?.(owner, name, reader, api);
    if (home.receipt?.spec.volumeName === name) await api.delete(UserVolumeReceipt, home.receipt);
    return undefined;
  }
  if (isBeingReclaimed(volume)) {
    const cause = volume.status?.message ? ` (${volume.status.message})` : '';
    return `The storage has not deleted volume ${name}${cause}. If it never will, erase the disk and delete the volume`;
  }

  // A hand-over changes what the volume points at, and one that comes later makes the write below fail.
  const isAsConfirmed =
    isParked(volume) || volume.spec?.claimRef?.uid === confirmed.volume?.spec?.claimRef?.uid;
  if (homeKeyOf(volume) !== home.key || !isAsConfirmed || isMoving(volume))
    throw new Error(`Volume ${name} has just changed hands, so it is left alone`);
  const idle = home.claims.find((claim) => pointsAt(volume, claim));
  if (idle) {
    await api.delete(PersistentVolumeClaim, idle);
    return `Claim ${keyOf(idle.metadata)} is not gone yet`;
  }
  // While the record stands, the controller would retain it again.
  await eraseVolume(api, volume, NO_RECORD);
  return `The storage has not deleted volume ${name} yet`;
}

function ownClaims(home: Home): PersistentVolumeClaim[] {
  return home.claims.filter((claim) => isOurs(home, claim));
}

/** Whether it is nobody's, and its storage has been told to delete it. */
function isBeingReclaimed(volume: PersistentVolume): boolean {
  return isToBeReclaimed(volume) && homeKeyOf(volume) === undefined;
}

function raced(error: unknown): string {
  if (error instanceof ConflictError) return error.message;
  throw error;
}
