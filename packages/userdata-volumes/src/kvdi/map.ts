// kvdi's ConfigMap of users and their volumes, as it is read.
import {
  can,
  ConfigMap,
  keyOf,
  view,
  type Access,
  type Cache,
  type Ref,
  type View,
} from '@stowage/reconcile';
import type { Owner } from '../core/keys.ts';
import type { Reader } from '../core/reader.ts';
import { Clusters, type VDICluster } from './api.ts';
import { modeOf } from './cluster.ts';
import { mapNameOf, mapRefOf, poolNameFor } from './names.ts';

export const MAP_LABEL = { vdiComponent: 'userdata-map' };

/** The maps that may be read and written. */
export class VolumeMaps {
  readonly views: View<ConfigMap>[];

  /** Those of these clusters, each with its `appNamespace`. Default: all that have kvdi's label. */
  constructor(clusters?: readonly Required<Ref>[]) {
    this.views = clusters?.map(({ namespace, name }) =>
      view(ConfigMap, { namespaces: [namespace], name: mapNameOf(name) }),
    ) ?? [view(ConfigMap, { labels: { matchLabels: MAP_LABEL } })];
  }

  get access(): Access[] {
    return this.views.map(({ name, namespaces }) =>
      can(ConfigMap, ['create', 'patch'], { name, namespaces }),
    );
  }

  viewFor(cluster: VDICluster): View<ConfigMap> | undefined {
    const key = keyOf(mapRefOf(cluster));
    return this.views.find(
      ({ name, namespaces }) => !name || keyOf({ namespace: namespaces?.[0], name }) === key,
    );
  }

  /** A cluster with homes whose map may not be read, and so may name any volume. */
  outOfReach(cache: Cache): VDICluster | undefined {
    return cache
      .list(Clusters)
      .find((other) => modeOf(other, { managed: false }) !== 'none' && !this.viewFor(other));
  }

  async of(cluster: VDICluster, reader: Reader): Promise<ConfigMap | undefined> {
    const source = this.viewFor(cluster);
    return source && reader.get(source, mapRefOf(cluster));
  }

  /** The users by the volume that their entries name, in one cluster's map and in those of all others. */
  async ownersByVolume(
    cluster: VDICluster,
    map: ConfigMap | undefined,
    reader: Reader,
  ): Promise<Map<string, Owner[]>> {
    const owners = new Map<string, Owner[]>();
    for (const other of reader.cache.list(Clusters)) {
      const { name } = other.metadata;
      const { data = {} } = (name === cluster.metadata.name ? map : await this.of(other, reader)) ?? {};
      for (const [user, entry] of Object.entries(data))
        owners.set(entry.trim(), [...(owners.get(entry.trim()) ?? []), { pool: poolNameFor(name), user }]);
    }
    return owners;
  }
}

/** The name of the volume that the map gives the user. */
export function entryIn(map: ConfigMap | undefined, user: string): string | undefined {
  const data = map?.data ?? {};
  return (Object.hasOwn(data, user) && data[user]?.trim()) || undefined;
}
