// Imports a cluster's volume map, and then keeps it current, so that kvdi can take the homes back.
import { parkVolume } from '@stowage/claims';
import {
  can,
  ConfigMap,
  defineController,
  indexBy,
  isLabelValue,
  outcomeOfError,
  PersistentVolume,
  PersistentVolumeClaim,
  ready,
  stalled,
  type Api,
  type Context,
  type Controller,
  type Gauge,
  type Outcome,
} from '@stowage/reconcile';
import { UserVolumeReceipt } from '../api.ts';
import { adoptVolume } from '../core/adoption.ts';
import { homeKeyOf, keyFor } from '../core/keys.ts';
import { Reader } from '../core/reader.ts';
import { Clusters, Sessions, VDICluster } from './api.ts';
import { clusterProblem, isServed, modeOf, notServed, type KvdiOptions } from './cluster.ts';
import { observeEntry, verdictOn, type Entry, type Verdict } from './entry.ts';
import { entryIn, MAP_LABEL, type VolumeMaps } from './map.ts';
import { mapRefOf, poolNameFor } from './names.ts';
import { oldSessionAmong, sessionsOf } from './sessions.ts';

// A large map is done in several reconciles, each well within its deadline.
const MAX_CHANGES = 200;

// Receipts change only with a user's volume, so the users' comings and goings wake nothing here.
const receiptsByPool = indexBy(UserVolumeReceipt, ({ spec }) => spec.pool);

/** How many entries of each cluster's map were in dispute at its last whole reconcile, by the cluster's UID. */
type Disputed = Map<string, number>;

export function mapController(options: KvdiOptions): Controller {
  const { maps } = options;
  const disputed: Disputed = new Map();
  return defineController({
    for: Clusters,
    serves: (cluster) => modeOf(cluster, options) !== 'none',
    watches: [...maps.views, Sessions, UserVolumeReceipt, PersistentVolume, PersistentVolumeClaim],
    access: [...maps.access, can(PersistentVolume, ['patch'])],
    gauges: [gaugeOf(disputed, options)],
    reconcile(cluster, context) {
      if (modeOf(cluster, options) === 'kvdi') return notServed(cluster);
      const problem = clusterProblem(cluster, maps, context.cache);
      return problem ? stalled('Invalid', problem) : keepMap(cluster, maps, disputed, context);
    },
  });
}

function gaugeOf(disputed: Disputed, options: KvdiOptions): Gauge {
  return {
    name: 'stowage_userdata_disputed_map_entries',
    help: "Entries of a VDICluster's volume map that wait for a person's decision",
    labels: ['vdicluster'],
    collect: (cache) =>
      cache.list(Clusters).flatMap((cluster) => {
        const value = isServed(modeOf(cluster, options)) ? disputed.get(cluster.metadata.uid) : undefined;
        return value === undefined ? [] : { labels: [cluster.metadata.name], value };
      }),
  };
}

async function keepMap(
  cluster: VDICluster,
  maps: VolumeMaps,
  disputed: Disputed,
  context: Context,
): Promise<Outcome<never>> {
  const { cache, api } = context;
  const pool = poolNameFor(cluster.metadata.name);
  const map = await labelledMap(cluster, api);
  const owners = await maps.ownersByVolume(cluster, map, new Reader(cache, api));
  const unread = maps.outOfReach(cache);
  const homes = new Map(cache.find(receiptsByPool, pool).map(({ spec }) => [spec.user, spec.volumeName]));
  const unsettled = [...new Set([...Object.keys(map.data ?? {}), ...homes.keys()])].filter(
    (user) => entryIn(map, user) !== homes.get(user),
  );

  const entries = new Map<string, string>();
  const failures: unknown[] = [];
  let [changes, disputes] = [0, 0];
  for (const user of unsettled) {
    if (changes === MAX_CHANGES) break;
    const [volumeName, home] = [entryIn(map, user), homes.get(user)];
    const namedBy = owners.get(volumeName ?? '') ?? [];
    const difference = { owner: { pool, user }, volumeName, namedBy, unread, home };
    const result = await settle(cluster, difference, context).catch(
      (error: unknown) => void failures.push(error),
    );
    if (result === 'disputed') disputes++;
    else if (result) changes++;
    if (result === 'outdated' && home) entries.set(user, home);
  }
  if (entries.size > 0) await api.patch(ConfigMap, map, { data: Object.fromEntries(entries) });
  if (failures.length > 0) return outcomeOfError(failures[0]);
  if (changes === MAX_CHANGES) return ready({ afterMs: 0 });
  disputed.set(cluster.metadata.uid, disputes);
  return ready();
}

/** kvdi's label is how a map is found. One that we make has no owner, and so outlasts the VDICluster. */
async function labelledMap(cluster: VDICluster, api: Api): Promise<ConfigMap> {
  const ref = mapRefOf(cluster);
  const { name } = cluster.metadata;
  const labels = { ...MAP_LABEL, ...(isLabelValue(name) && { vdiCluster: name }) };
  const map = await api.get(ConfigMap, ref);
  // Unlike `create`, `apply` can be granted for one name.
  return map
    ? api.patch(ConfigMap, map, { metadata: { labels } })
    : api.apply(ConfigMap, { metadata: { ...ref, labels } });
}

/** A user whose entry and receipt differ. */
interface Difference extends Pick<Entry, 'owner' | 'namedBy' | 'unread'> {
  volumeName: string | undefined;
  home: string | undefined;
}

/** Imports or reports the user's entry, or finds that it should name their home. */
async function settle(
  cluster: VDICluster,
  { owner, volumeName, namedBy, unread, home }: Difference,
  { cache, api, event }: Context,
): Promise<'imported' | 'outdated' | 'disputed' | undefined> {
  const reader = new Reader(cache, api);
  const warn = (reason: string, message: string): void => {
    event(VDICluster, cluster, { type: 'Warning', reason, message });
  };
  if (oldSessionAmong(await sessionsOf(owner, reader))) return undefined;
  const verdict: Verdict = volumeName
    ? verdictOn(await observeEntry({ owner, volumeName, namedBy, unread }, reader))
    : { is: 'missing' };

  switch (verdict.is) {
    case 'importable':
      await adoptVolume(api, owner, verdict.adoption);
      return 'imported';
    case 'missing': {
      // Only now may an entry be replaced. The record is read, as the user may just have been purged.
      const volume = await reader.get(PersistentVolume, { name: home });
      if (volume && homeKeyOf(volume) === keyFor(owner) && isLabelValue(owner.user)) return 'outdated';
      if (volumeName)
        warn('VolumeLost', `The volume map gives ${owner.user} the volume ${volumeName}, which is gone`);
      return undefined;
    }
    case 'overruled':
    case 'doubtful':
      warn('BadMapEntry', verdict.problem);
      if (verdict.toPark) await parkVolume(api, verdict.toPark);
      return 'disputed';
    case 'recorded':
    case 'unsettled':
      return undefined;
  }
}
