import { UsageError, type Cache, type Connection } from '@stowage/reconcile';
import { homeOf, type Home } from '../core/home.ts';
import { keyFor, ownerAt, type Owner } from '../core/keys.ts';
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
export async function survey({ snapshot }: Connection): Promise<Cache> {
  const { cache, forbidden } = await snapshot({ sources: sourcesOf(platforms) });
  const names = forbidden.map((source) => ('of' in source ? source.of : source).plural);
  if (names.length > 0)
    throw new Error(`This needs permission to list ${names.join(', ')} in all namespaces`);
  return cache;
}

export function platformOf(pool: string): Platform | undefined {
  return platforms.find((platform) => platform.hasPool(pool));
}

export function checkOwner({ pool, user }: Owner): void {
  if (!platformOf(pool) || pool === '' || pool.includes('/'))
    throw new UsageError(`POOL must be ${OWNER_ARGUMENTS.pool}`);
  if (!/^.{1,255}$/su.test(user)) throw new UsageError('USER must have from 1 to 255 characters');
}

export async function homeAt(key: string, reader: Reader): Promise<Home> {
  return homeOf(await observe(key, platformOf(ownerAt(key).pool) ?? requests, reader));
}

/** The home as the server has it now. */
export async function liveHome(owner: Owner, cluster: Connection): Promise<{ home: Home; reader: Reader }> {
  const reader = new Reader(await survey(cluster), cluster.api);
  return { home: await homeAt(keyFor(owner), reader), reader };
}

export function describe({ pool, user }: Owner): string {
  return `user ${JSON.stringify(user)} of ${pool}`;
}
