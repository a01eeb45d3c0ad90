import { Listing, type Reader as Lister } from '@stowage/claims';
import {
  PersistentVolume,
  UsageError,
  type Api,
  type Cache,
  type Connection,
  type Source,
} from '@stowage/reconcile';
import { UserVolumeReceipt } from '../api.ts';
import { homeOf, type Home } from '../core/home.ts';
import { homeKeyOf, keyFor, ownerAt, type Owner } from '../core/keys.ts';
import { observe, sourcesOf } from '../core/observe.ts';
import type { Platform } from '../core/platform.ts';
import { Reader } from '../core/reader.ts';
import { VolumeMaps } from '../kvdi/map.ts';
import { kvdi } from '../kvdi/platform.ts';
import { requests } from '../requests.ts';

// Whatever the controller's flags are, every Session that could have a home counts as holding it.
export const platforms = [requests, kvdi({ managed: true, maps: new VolumeMaps() })];

export const OWNER_ARGUMENTS = {
  pool: "a UserVolumePool's name, or vdicluster:NAME",
  user: "the user's name, exactly as in their requests",
};

/** Lists all that the controller would watch, so that a command sees homes as the controller does. */
export async function survey({ snapshot }: Connection, cached: Source[] = []): Promise<Cache> {
  const { cache, forbidden } = await snapshot({ sources: sourcesOf(platforms), cached });
  const names = forbidden.map((source) => ('of' in source ? source.of : source).plural);
  if (names.length > 0)
    throw new Error(`This needs permission to list ${names.join(', ')} in all namespaces`);
  return cache;
}

export function platformOf(pool: string): Platform | undefined {
  return platforms.find((platform) => platform.hasPool(pool));
}

export function checkPool(pool: string): void {
  if (!platformOf(pool) || pool === '' || pool.includes('/'))
    throw new UsageError(`POOL must be ${OWNER_ARGUMENTS.pool}`);
}

export function checkOwner({ pool, user }: Owner): void {
  checkPool(pool);
  if (!/^.{1,255}$/su.test(user)) throw new UsageError('USER must have from 1 to 255 characters');
}

/** A mistyped pool must not pass for one that has no homes. Homes outlast their pool, though. */
export async function checkPoolExists(pool: string, cache: Cache): Promise<void> {
  if (keysIn(cache, pool).length > 0) return;
  const { refusal } = await homeAt(keyFor({ pool, user: 'anyone' }), new Reader(cache));
  if (refusal?.reason === 'PoolNotFound') throw new Error(refusal.message);
}

export async function homeAt(key: string, reader: Reader): Promise<Home> {
  return homeOf(await observe(key, platformOf(ownerAt(key).pool) ?? requests, reader));
}

/** The keys of all who have a volume, or are known to have had one, in order. */
export function keysIn(cache: Cache, pool: string | undefined): string[] {
  const keys = new Set([
    ...cache.list(PersistentVolume).flatMap((volume) => homeKeyOf(volume) ?? []),
    ...cache.list(UserVolumeReceipt).map(({ spec }) => keyFor(spec)),
  ]);
  return [...keys].filter((key) => pool === undefined || ownerAt(key).pool === pool).sort();
}

/** What a command decides on, and writes with. */
export interface Sight {
  api: Api;
  reader: Reader;
  /** For pods and workloads. */
  lister: Lister;
  /** All, as they were listed. The cache would sort them anew for each home. */
  volumes: PersistentVolume[];
}

/** Reads each home from the server. */
export function liveSight(api: Api, cache: Cache): Sight {
  return { api, reader: new Reader(cache, api), lister: api, volumes: cache.list(PersistentVolume) };
}

/** A survey serves for this many times as long as it took. */
const REUSE = 5;

/** Live sights for a long batch. Only a new survey finds a new request. */
export function recentSights(connection: Connection): () => Promise<Sight> {
  let recent: Promise<Sight> | undefined;
  const look = async (): Promise<Sight> => {
    const began = performance.now();
    const cache = await survey(connection);
    setTimeout(() => (recent = undefined), REUSE * (performance.now() - began)).unref();
    return liveSight(connection.api, cache);
  };
  return () => (recent ??= look());
}

/** Reads them as they were listed, which will do for a plan of thousands. */
export function listedSight(api: Api, cache: Cache): Sight {
  return {
    ...liveSight(api, cache),
    reader: new Reader(cache),
    lister: new Listing(api, { clusterWide: false }),
  };
}

export function notOnRecord(owner: Owner): Error {
  return new Error(`No volume is on record for ${describe(owner)}. See "list" for the exact names`);
}

export function describe({ pool, user }: Owner): string {
  return `user ${JSON.stringify(user)} of ${pool}`;
}
