// What `kubectl stowage homes migrate` needs to know of homes.
import { HOME_POOL, HOME_USER, journalOn, pointsAt, type Move } from '@stowage/claims';
import type { Connection, PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { UserVolumePool } from '../api.ts';
import { holderNames } from '../core/answer.ts';
import { recordedVolumes, type Home } from '../core/home.ts';
import {
  cameWith,
  homeKeyOf,
  keyFor,
  LAST_GIVEN,
  LAST_USED,
  OWN_SIZE,
  ownerAt,
  PURGE_AFTER,
  REQUESTED_SIZE,
  WANTED_SIZE,
  type Owner,
} from '../core/keys.ts';
import { isMoving } from '../core/moves.ts';
import { Reader } from '../core/reader.ts';
import {
  checkOwner,
  checkPoolExists,
  homeAt,
  keysIn,
  notOnRecord,
  OWNER_ARGUMENTS,
  survey,
} from './survey.ts';

export const POOL = { description: OWNER_ARGUMENTS.pool, completes: UserVolumePool };

export interface HomeToMove extends Owner {
  volume: PersistentVolume;
  claim: PersistentVolumeClaim | undefined;
  heldBy: string[];
  unfinished: Move | undefined;
  /** Why it must stay where it is. */
  problem: string | undefined;
}

/** The pool's homes, or one user's, and the class that a new user would get. */
export async function homesToMove(
  connection: Connection,
  pool: string,
  user: string | undefined,
): Promise<{ homes: HomeToMove[]; firstClass: string | undefined }> {
  const owner = { pool, user: user ?? 'anyone' };
  checkOwner(owner);
  const cache = await survey(connection);
  const reader = new Reader(cache);
  await checkPoolExists(pool, cache);
  const keys = user === undefined ? keysIn(cache, pool) : [keyFor(owner)];
  const homes: HomeToMove[] = [];
  for (const key of keys) homes.push(...toMove(await homeAt(key, reader)));

  const rules = await homeAt(keyFor(owner), reader);
  if (homes.length === 0 && user !== undefined) throw notOnRecord(owner);
  return { homes, firstClass: rules.pool?.claimTemplate.storageClassName };
}

const PASSED_ON = [
  HOME_POOL,
  HOME_USER,
  LAST_USED,
  LAST_GIVEN,
  REQUESTED_SIZE,
  OWN_SIZE,
  WANTED_SIZE,
  PURGE_AFTER,
];

/** The annotations that pass to the new volume, if this one is still the owner's home. */
export function recordOn(volume: PersistentVolume, owner: Owner): Record<string, string> | undefined {
  const kept = Object.entries(volume.metadata.annotations ?? {}).filter(([key]) => PASSED_ON.includes(key));
  return homeKeyOf(volume) === keyFor(owner) ? Object.fromEntries(kept) : undefined;
}

function toMove(home: Home): HomeToMove[] {
  return recordedVolumes(home).map((volume) => {
    const claim = home.claims.find((each) => pointsAt(volume, each));
    const journal = isMoving(volume) ? journalOn(volume) : undefined;
    const isAdopted = claim && cameWith(home.key, volume, claim);
    return {
      ...{ ...ownerAt(home.key), volume, claim },
      heldBy: claim ? holderNames(home, claim) : [],
      unfinished: journal && { volume, journal },
      problem:
        home.obstacle?.message ??
        (isAdopted
          ? 'it still has the claim that it was adopted with, which nobody would create again. Delete that first'
          : undefined),
    };
  });
}
