// What other programs must know of userdata-volumes' pools and homes.
import type { KubeObject, PersistentVolume } from '@stowage/reconcile';
import { HOME_POOL, HOME_USER } from './keys.ts';

/** Without a `maxSize`, a home may be this many times the template's size. A parked one counts against no quota. */
export const DEFAULT_HOME_GROWTH = 10;

/** How the pool's name begins, on the home of a kvdi VDICluster. A UserVolumePool of the same name has other users. */
export const VDICLUSTER_PREFIX = 'vdicluster:';

/** Whose home it is. */
export interface HomeOwner {
  pool: string;
  user: string;
}

/** Whom the marks on a volume or a claim name. */
export function homeOwnerOf({ metadata }: KubeObject): HomeOwner | undefined {
  const { [HOME_POOL]: pool, [HOME_USER]: user } = metadata.annotations ?? {};
  return pool === undefined || user === undefined ? undefined : { pool, user };
}

/** Half a record protects a volume too. */
export function isHome({ metadata }: PersistentVolume): boolean {
  return metadata.annotations?.[HOME_USER] !== undefined;
}
