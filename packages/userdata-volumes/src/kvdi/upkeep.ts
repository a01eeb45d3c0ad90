// Imports a cluster's volume map, and then keeps it current, so that kvdi can take the homes back.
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
  type Outcome,
} from '@stowage/reconcile';
import { UserVolumeReceipt } from '../api.ts';
import { adoptVolume } from '../core/adoption.ts';
import { keyFor, markedKey, type Owner } from '../core/marks.ts';
import { Reader } from '../core/reader.ts';
import { Clusters, MAP_LABEL, Maps, Sessions, VDICluster } from './api.ts';
import { clusterProblem, modeOf, notServed, type KvdiOptions } from './cluster.ts';
import { observeEntry, verdictOn, type Verdict } from './entry.ts';
import { entryIn, ownersByVolume } from './map.ts';
import { mapRefOf, poolNameFor } from './names.ts';
import { oldSessionAmong, sessionsOf } from './sessions.ts';

// A large map is done in several passes, each well within its deadline.
const MOST_CHANGES = 200;

// Receipts change only with a user's volume, so the users' comings and goings wake nothing here.
const receiptsByPool = indexBy(UserVolumeReceipt, ({ spec }) => spec.pool);

export function upkeep(options: KvdiOptions): Controller {
  return defineController({
    for: Clusters,
    serves: (cluster) => modeOf(cluster, options) !== 'none',
    watches: [Maps, Sessions, UserVolumeReceipt, PersistentVolume, PersistentVolumeClaim],
    access: [can(ConfigMap, ['create', 'patch']), can(PersistentVolume, ['patch'])],
    reconcile(cluster, context) {
      if (modeOf(cluster, options) === 'kvdi') return notServed(cluster);
      const problem = clusterProblem(cluster, context.cache);
      return problem ? stalled('Invalid', problem) : keepMap(cluster, context);
    },
  });
}

async function keepMap(cluster: VDICluster, context: Context): Promise<Outcome<never>> {
  const { cache, api } = context;
  const pool = poolNameFor(cluster.metadata.name);
  const map = await labelledMap(cluster, api);
  const owners = await ownersByVolume(cluster, map, new Reader(cache, api));
  const homes = new Map(cache.find(receiptsByPool, pool).map(({ spec }) => [spec.user, spec.volumeName]));
  const unsettled = [...new Set([...Object.keys(map.data ?? {}), ...homes.keys()])].filter(
    (user) => entryIn(map, user) !== homes.get(user),
  );

  const entries = new Map<string, string>();
  const failures: unknown[] = [];
  let changes = 0;
  for (const user of unsettled) {
    if (changes === MOST_CHANGES) break;
    const [volumeName, home] = [entryIn(map, user), homes.get(user)];
    const namedBy = owners.get(volumeName ?? '') ?? [];
    const difference = { owner: { pool, user }, volumeName, namedBy, home };
    const result = await settle(cluster, difference, context).catch(
      (error: unknown) => void failures.push(error),
    );
    if (result) changes++;
    if (result === 'outdated' && home) entries.set(user, home);
  }
  if (entries.size > 0) await api.patch(ConfigMap, map, { data: Object.fromEntries(entries) });
  if (failures.length > 0) return outcomeOfError(failures[0]);
  return ready(changes === MOST_CHANGES ? { afterMs: 0 } : {});
}

/** Only a map with kvdi's label is watched. One that we make has no owner, and so outlasts the VDICluster. */
async function labelledMap(cluster: VDICluster, api: Api): Promise<ConfigMap> {
  const ref = mapRefOf(cluster);
  const { name } = cluster.metadata;
  const labels = { ...MAP_LABEL, ...(isLabelValue(name) && { vdiCluster: name }) };
  const map = await api.get(ConfigMap, ref);
  return map
    ? api.patch(ConfigMap, map, { metadata: { labels } })
    : api.create(ConfigMap, { metadata: { ...ref, labels } });
}

/** A user whose entry and receipt differ. */
interface Difference {
  owner: Owner;
  volumeName: string | undefined;
  namedBy: Owner[];
  home: string | undefined;
}

/** Imports or reports the user's entry, or finds that it should name their home. */
async function settle(
  cluster: VDICluster,
  { owner, volumeName, namedBy, home }: Difference,
  { cache, api, event }: Context,
): Promise<'imported' | 'outdated' | undefined> {
  const reader = new Reader(cache, api);
  const warn = (reason: string, message: string): void => {
    event(VDICluster, cluster, { type: 'Warning', reason, message });
  };
  if (oldSessionAmong(await sessionsOf(owner, reader))) return undefined;
  const verdict: Verdict = volumeName
    ? verdictOn(await observeEntry({ owner, volumeName, namedBy }, reader))
    : { is: 'missing' };

  switch (verdict.is) {
    case 'importable':
      await adoptVolume(api, owner, verdict.adoption);
      return 'imported';
    case 'missing': {
      // Only now may an entry be replaced. The record is read, as the user may just have been purged.
      const volume = await reader.get(PersistentVolume, { name: home });
      if (volume && markedKey(volume) === keyFor(owner) && isLabelValue(owner.user)) return 'outdated';
      if (volumeName)
        warn('VolumeLost', `The volume map gives ${owner.user} the volume ${volumeName}, which is gone`);
      return undefined;
    }
    case 'overruled':
    case 'doubtful':
      warn('BadMapEntry', verdict.problem);
      return undefined;
    case 'recorded':
    case 'unsettled':
      return undefined;
  }
}
