import type { KubeObject, PersistentVolume } from '@stowage/reconcile';
import { createHash } from 'node:crypto';

const POOL = 'stowage.dev/pool';
const USER = 'stowage.dev/user';

/** Holds a first claim, and whoever asked for it, until its volume is retained and recorded. */
export const FIRST_VOLUME = 'stowage.dev/first-volume';

/** On a volume: the UID of the claim that it came with, which we did not make. */
export const ADOPTED_CLAIM = 'stowage.dev/adopted-claim';

/** On a volume: {@link IN_USE}, or the time at which that ended. */
export const LAST_USED = 'stowage.dev/last-used';
export const IN_USE = 'now';

/** On a returning user's claim, until the volume points at it. */
export const AWAITS_VOLUME = 'stowage.dev/awaits-volume';

/** How the labels begin by which a platform finds a user's claim. */
export const OFFER_PREFIX = 'userdata.stowage.dev/';

/** Whose home it is. */
export interface Owner {
  pool: string;
  user: string;
}

/** A pool's name has no slash, so no two owners share a key. */
export function keyFor({ pool, user }: Owner): string {
  return `${pool}/${user}`;
}

export function ownerAt(key: string): Owner {
  const slash = key.indexOf('/');
  return { pool: key.slice(0, slash), user: key.slice(slash + 1) };
}

/** On a volume, these annotations are the record. On a claim they prove nothing: any editor can write them. */
export function marksFor({ pool, user }: Owner): Record<string, string> {
  return { [POOL]: pool, [USER]: user };
}

/** The key of the owner that the object's marks name. */
export function markedKey({ metadata }: KubeObject): string | undefined {
  const { [POOL]: pool, [USER]: user } = metadata.annotations ?? {};
  return pool === undefined || user === undefined ? undefined : keyFor({ pool, user });
}

/** The patch that takes the record, and all that goes with it, off a volume. */
export const NO_RECORD = { [POOL]: null, [USER]: null, [ADOPTED_CLAIM]: null, [LAST_USED]: null };

/** Whether the volume is recorded as this user's, together with this very claim. */
export function cameWith(key: string, volume: PersistentVolume | undefined, claim: KubeObject): boolean {
  return volume?.metadata.annotations?.[ADOPTED_CLAIM] === claim.metadata.uid && markedKey(volume) === key;
}

export function receiptName(key: string): string {
  return createHash('sha256').update(key).digest('hex').slice(0, 32);
}
