// kvdi's way to ask: a VDICluster states the rules, and a Session asks.
import { can, ConfigMap, isLabelValue, stalled, waiting, type Api, type Outcome } from '@stowage/reconcile';
import type { Demand, Requester } from '../core/facts.ts';
import { hasOurFinalizer } from '../core/home.ts';
import { keyFor, type Owner } from '../core/keys.ts';
import { claimsByOwner } from '../core/observe.ts';
import type { Dispute, Platform } from '../core/platform.ts';
import type { Reader } from '../core/reader.ts';
import { Clusters, Session, type VDICluster } from './api.ts';
import {
  clusterProblem,
  isServed,
  labelOf,
  modeOf,
  notServed,
  PERSIST_ANONYMOUS,
  persistsAnonymous,
  poolOf,
  type KvdiOptions,
} from './cluster.ts';
import { observeEntry, verdictOn } from './entry.ts';
import { exposureTo } from './exposure.ts';
import { inheritanceOf } from './inheritance.ts';
import { entryIn, type VolumeMaps } from './map.ts';
import { ANONYMOUS, clusterNameOf, isClusterPool, poolNameFor } from './names.ts';
import { oldSessionAmong, requesterOf, sessionsByOwner, sessionsOf } from './sessions.ts';

export function kvdi(options: KvdiOptions): Platform {
  return {
    hasPool: isClusterPool,
    requestersByOwner: sessionsByOwner,
    watches: [Clusters, ...options.maps.views],
    access: [can(Session, ['patch'])],
    demandOf: (owner, reader) => demandOf(owner, options, reader),
    disputes: (reader) => disputes(options, reader),
    forget: (owner, volumeName, reader, api) => forget(owner, volumeName, options.maps, reader, api),

    // A Session's status has no room for us.
    tell({ object }, { state, reason, message }, { claimName, volumeName }, { event }) {
      event(Session, object, {
        type: state === 'ready' || state === 'waiting' ? 'Normal' : 'Warning',
        reason,
        message: message || `The user's home is claim ${String(claimName)}, on volume ${String(volumeName)}`,
      });
    },
  };
}

async function demandOf(owner: Owner, options: KvdiOptions, reader: Reader): Promise<Demand> {
  const name = clusterNameOf(owner);
  const cluster = await reader.get(Clusters, { name });
  const mode = cluster ? modeOf(cluster, options) : 'none';
  const sessions = await sessionsOf(owner, reader);
  const oldSession = oldSessionAmong(sessions);
  const contested = mode === 'kvdi' || oldSession !== undefined;
  const readRequesters = (): Promise<Requester[]> =>
    Promise.all(sessions.map((session) => requesterOf(session, owner, mode, reader)));

  if (!cluster || !isServed(mode)) {
    // Such Sessions are none of our business, unless we have served them before.
    const hasClaim = reader.cache.find(claimsByOwner, keyFor(owner)).length > 0;
    const requesters = (await readRequesters()).filter((requester) => hasClaim || hasOurFinalizer(requester));
    const refusal = cluster
      ? notServed(cluster)
      : waiting('PoolNotFound', `VDICluster ${name} does not exist`);
    return { pool: undefined, requesters, refusal, contested };
  }

  const label = labelOf(cluster);
  const offerLabel = label === undefined ? undefined : { [label]: owner.user };
  const { maps } = options;
  const barred = refusalBy(cluster, owner, maps, reader) ?? oldSession;
  const inheritance = barred ? {} : await inheritanceOf(cluster, owner, sessions, maps, reader);
  const refusal = barred ?? inheritance.refusal ?? (await exposureTo(cluster, owner, maps, reader));
  // Last, so that once the import is seen as done, the Sessions ask for the imported claim and not for a new one.
  const requesters = await readRequesters();
  return {
    pool: poolOf(cluster),
    requesters,
    refusal,
    offerLabel,
    contested,
    inherited: inheritance.inherited,
  };
}

function refusalBy(
  cluster: VDICluster,
  { user }: Owner,
  maps: VolumeMaps,
  { cache }: Reader,
): Outcome<never> | undefined {
  const title = `VDICluster ${cluster.metadata.name}`;
  const problem = clusterProblem(cluster, maps, cache);
  if (problem) return stalled('InvalidPool', `${title}: ${problem}`);
  if (!isLabelValue(user))
    return stalled(
      'InvalidUser',
      `spec.user must be a valid label value for kvdi, and ${JSON.stringify(user)} is not`,
    );
  if (user === ANONYMOUS && !persistsAnonymous(cluster)) {
    const remedy = `To allow that, annotate ${title} with ${PERSIST_ANONYMOUS}=true`;
    return stalled('AnonymousUser', `All Sessions without a user would share one home. ${remedy}`);
  }
  return undefined;
}

async function disputes(options: KvdiOptions, reader: Reader): Promise<Dispute[]> {
  const found: Dispute[] = [];
  const unread = options.maps.outOfReach(reader.cache);
  for (const cluster of reader.cache.list(Clusters).filter((cluster) => isServed(modeOf(cluster, options)))) {
    const pool = poolNameFor(cluster.metadata.name);
    const owners = await options.maps.ownersByVolume(cluster, await options.maps.of(cluster, reader), reader);
    for (const [volumeName, namedBy] of owners) {
      for (const owner of namedBy.filter((owner) => owner.pool === pool)) {
        const verdict = verdictOn(await observeEntry({ owner, volumeName, namedBy, unread }, reader));
        if ('problem' in verdict) found.push({ owner, volumeName });
      }
    }
  }
  return found;
}

async function forget(
  owner: Owner,
  volumeName: string,
  maps: VolumeMaps,
  reader: Reader,
  api: Api,
): Promise<void> {
  const cluster = await reader.get(Clusters, { name: clusterNameOf(owner) });
  const map = cluster && (await maps.of(cluster, reader));
  if (map && entryIn(map, owner.user) === volumeName)
    await api.patch(ConfigMap, map, { data: { [owner.user]: null } });
}
