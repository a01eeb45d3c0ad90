import { indexBy, PersistentVolume, waiting, type Outcome } from '@stowage/reconcile';
import { keyFor, type Owner } from '../core/keys.ts';
import { claimsByOwner, volumesByOwner } from '../core/observe.ts';
import type { Reader } from '../core/reader.ts';
import type { VDICluster } from './api.ts';
import type { VolumeMaps } from './map.ts';

const FREE = 'free';
const freeVolumes = indexBy(PersistentVolume, ({ spec }) => (spec?.claimRef ? undefined : FREE));

/** A first claim fits the homes that kvdi left free, and Kubernetes would bind one rather than make a volume. */
export async function exposureTo(
  cluster: VDICluster,
  owner: Owner,
  maps: VolumeMaps,
  reader: Reader,
): Promise<Outcome<never> | undefined> {
  const { cache } = reader;
  const key = keyFor(owner);
  if (cache.find(volumesByOwner, key).length + cache.find(claimsByOwner, key).length > 0) return undefined;
  const free = new Set(cache.find(freeVolumes, FREE).map(({ metadata }) => metadata.name));
  if (free.size === 0) return undefined;

  const { data = {} } = (await maps.of(cluster, reader)) ?? {};
  const exposed = Object.values(data).find((entry) => free.has(entry.trim()));
  if (exposed === undefined) return undefined;
  return waiting(
    'HomeExposed',
    `A new claim could bind volume ${exposed.trim()}, which is in the volume map and is not yet parked. ` +
      `If this lasts, see the Events of VDICluster ${cluster.metadata.name}`,
  );
}
