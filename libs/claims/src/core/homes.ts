// What other programs must know of userdata-volumes' pools.

/** Without a `maxSize`, a home may be this many times the template's size. A parked one counts against no quota. */
export const DEFAULT_HOME_GROWTH = 10;

/** How the pool's name begins, on the home of a kvdi VDICluster. A UserVolumePool of the same name has other users. */
export const VDICLUSTER_PREFIX = 'vdicluster:';
