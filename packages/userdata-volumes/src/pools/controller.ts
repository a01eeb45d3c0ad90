import { bytesOf, HOME_POOL, lastClaimOf, resizeRefusalOf } from '@stowage/claims';
import {
  defineController,
  indexBy,
  PersistentVolume,
  PersistentVolumeClaim,
  ready,
  stalled,
  StorageClass,
  type Cache,
  type Controller,
  type Gauge,
  type OutcomeFor,
} from '@stowage/reconcile';
import { UserVolumePool } from '../api.ts';
import { homeKeyOf } from '../core/keys.ts';
import { defaultSize, poolProblem } from '../core/pool.ts';
import { censusOf, STATES } from './census.ts';
import { fixedClasses, missingClass } from './classes.ts';

// Each login changes a volume, so a count serves for a second, and for longer the more homes it took in.
const REUSE_MS = 1000;
const REUSE_MS_PER_HOME = 0.5;

const volumesByPool = indexBy(PersistentVolume, (volume) =>
  homeKeyOf(volume) === undefined ? undefined : volume.metadata.annotations?.[HOME_POOL],
);

/** Reports on each pool. No request waits for that. */
export function pools(): Controller {
  const recent = new Map<string, { outcome: OutcomeFor<UserVolumePool>; until: number }>();
  return defineController({
    for: UserVolumePool,
    watches: [PersistentVolume, PersistentVolumeClaim, StorageClass],
    gauges,
    reconcile(pool, { cache }) {
      const now = performance.now();
      for (const [key, { until }] of recent) if (until <= now) recent.delete(key);
      const key = `${pool.metadata.uid}/${String(pool.metadata.generation)}`;
      const last = recent.get(key);
      if (last) return { ...last.outcome, afterMs: last.until - now };
      const outcome = assess(pool, cache);
      recent.set(key, { outcome, until: now + REUSE_MS + REUSE_MS_PER_HOME * (outcome.status?.homes ?? 0) });
      return outcome;
    },
  });
}

function assess(pool: UserVolumePool, cache: Cache): OutcomeFor<UserVolumePool> {
  const volumes = cache.find(volumesByPool, pool.metadata.name);
  const { status, tooSmall } = censusOf(volumes, defaultSize(pool.spec), (volume) => {
    const ref = lastClaimOf(volume);
    const claim = ref && cache.get(PersistentVolumeClaim, ref);
    return claim !== undefined && resizeRefusalOf(claim) !== undefined;
  });
  const problem = poolProblem(pool.spec);
  if (problem) return stalled('Invalid', problem, { status });
  return { ...(missingClass(pool, cache) ?? fixedClasses(tooSmall, cache) ?? ready()), status };
}

const counted = (cache: Cache): UserVolumePool[] =>
  cache.list(UserVolumePool).filter(({ status }) => status?.homes !== undefined);

const gauges: Gauge[] = [
  {
    name: 'stowage_userdata_homes',
    help: "A UserVolumePool's homes",
    labels: ['pool'],
    collect: (cache) =>
      counted(cache).map(({ metadata, status }) => ({ labels: [metadata.name], value: status?.homes ?? 0 })),
  },
  {
    name: 'stowage_userdata_homes_by_state',
    help: "A UserVolumePool's homes in each state. A home may be in several states, or in none",
    labels: ['pool', 'state'],
    collect: (cache) =>
      counted(cache).flatMap(({ metadata, status }) =>
        STATES.map((state) => ({ labels: [metadata.name, state], value: status?.[state] ?? 0 })),
      ),
  },
  {
    name: 'stowage_userdata_homes_capacity_bytes',
    help: "The sum of the capacities of a UserVolumePool's homes",
    labels: ['pool'],
    collect: (cache) =>
      counted(cache).map(({ metadata, status }) => ({
        labels: [metadata.name],
        value: Number(bytesOf(status?.totalSize) ?? 0),
      })),
  },
];
