import type { KubeObject } from '@stowage/reconcile';
import { createHash } from 'node:crypto';

const POOL = 'stowage.dev/pool';
const USER = 'stowage.dev/user';

/** Holds a first claim, and whoever asked for it, until its volume is retained and recorded. */
export const FIRST_VOLUME = 'stowage.dev/first-volume';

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

export function receiptName(key: string): string {
  return createHash('sha256').update(key).digest('hex').slice(0, 32);
}
