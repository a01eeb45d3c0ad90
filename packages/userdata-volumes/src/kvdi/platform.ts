// kvdi's way to ask: a VDICluster states the rules, and a Session asks.
import { can, ConfigMap, isLabelValue, stalled, waiting, type Api, type Outcome } from '@stowage/reconcile';
import type { Asker, Demand } from '../core/facts.ts';
import { isGuarded } from '../core/home.ts';
import { keyFor, type Owner } from '../core/marks.ts';
import { claimsByOwner } from '../core/observe.ts';
import type { Platform } from '../core/platform.ts';
import type { Reader } from '../core/reader.ts';
import { Clusters, Maps, Session, type VDICluster } from './api.ts';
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
import { exposureTo } from './exposure.ts';
import { inheritanceOf } from './inheritance.ts';
import { entryIn } from './map.ts';
import { ANONYMOUS, clusterNameOf, isClusterPool, mapRefOf } from './names.ts';
import { askerOf, oldSessionAmong, sessionsByOwner, sessionsOf } from './sessions.ts';

export function kvdi(options: KvdiOptions): Platform {
  return {
    hasPool: isClusterPool,
    askersByOwner: sessionsByOwner,
    watches: [Clusters, Maps],
    access: [can(Session, ['patch'])],
    demandOf: (owner, reader) => demandOf(owner, options, reader),
    forget,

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
  const readAskers = (): Promise<Asker[]> =>
    Promise.all(sessions.map((session) => askerOf(session, owner, mode, reader)));

  if (!cluster || !isServed(mode)) {
    // Such Sessions are none of our business, unless we have served them before.
    const hasClaim = reader.cache.find(claimsByOwner, keyFor(owner)).length > 0;
    const askers = (await readAskers()).filter((asker) => hasClaim || isGuarded(asker));
    const refusal = cluster
      ? notServed(cluster)
      : waiting('PoolNotFound', `VDICluster ${name} does not exist`);
    return { pool: undefined, askers, refusal, contested };
  }

  const label = labelOf(cluster);
  const offerLabel = label === undefined ? undefined : { [label]: owner.user };
  const barred = refusalBy(cluster, owner, reader) ?? oldSession;
  const inheritance = barred ? {} : await inheritanceOf(cluster, owner, sessions, reader);
  const refusal = barred ?? inheritance.refusal ?? (await exposureTo(cluster, owner, reader));
  // Last, so that once the import is seen as done, the Sessions ask for the imported claim and not for a new one.
  const askers = await readAskers();
  return { pool: poolOf(cluster), askers, refusal, offerLabel, contested, inherited: inheritance.inherited };
}

function refusalBy(cluster: VDICluster, { user }: Owner, { cache }: Reader): Outcome<never> | undefined {
  const title = `VDICluster ${cluster.metadata.name}`;
  const problem = clusterProblem(cluster, cache);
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

async function forget(owner: Owner, volumeName: string, reader: Reader, api: Api): Promise<void> {
  const cluster = await reader.get(Clusters, { name: clusterNameOf(owner) });
  const map = cluster && (await reader.get(Maps, mapRefOf(cluster)));
  if (map && entryIn(map, owner.user) === volumeName)
    await api.patch(ConfigMap, map, { data: { [owner.user]: null } });
}
