// kvdi's ConfigMap of users and their volumes, as it is read.
import type { ConfigMap } from '@stowage/reconcile';
import type { Owner } from '../core/marks.ts';
import type { Reader } from '../core/reader.ts';
import { Clusters, Maps, type VDICluster } from './api.ts';
import { mapRefOf, poolNameFor } from './names.ts';

/** The name of the volume that the map gives the user. */
export function entryIn(map: ConfigMap | undefined, user: string): string | undefined {
  const data = map?.data ?? {};
  return (Object.hasOwn(data, user) && data[user]?.trim()) || undefined;
}

/** The users by the volume that their entries name, in one cluster's map and in those of all others. */
export async function ownersByVolume(
  cluster: VDICluster,
  map: ConfigMap | undefined,
  reader: Reader,
): Promise<Map<string, Owner[]>> {
  const owners = new Map<string, Owner[]>();
  for (const other of reader.cache.list(Clusters)) {
    const { name } = other.metadata;
    const { data = {} } =
      (name === cluster.metadata.name ? map : await reader.get(Maps, mapRefOf(other))) ?? {};
    for (const [user, entry] of Object.entries(data))
      owners.set(entry.trim(), [...(owners.get(entry.trim()) ?? []), { pool: poolNameFor(name), user }]);
  }
  return owners;
}
