// One replica is down at a time, whichever run took the last one down.
import { asClaimUser, isReady } from '@stowage/claims';
import {
  conditionOf,
  controllerOf,
  isTerminating,
  Pod,
  someOf,
  StatefulSet,
  type Api,
} from '@stowage/reconcile';

/** A namespace. */
interface Surroundings {
  pods: readonly Pod[];
  sets: readonly StatefulSet[];
  now: number;
}

export async function whyNotEvictYet(
  api: Api,
  namespace: string,
  claims: readonly string[],
): Promise<string | undefined> {
  const [pods, sets] = await Promise.all([
    api.list(Pod, { namespace }),
    api.list(StatefulSet, { namespace }),
  ]);
  return whyReplicaWaits(claims, { pods, sets, now: Date.now() });
}

/**
 * Why the pod that has these claims must not go down now. Its peers have the same controller, or are replicas of a
 * StatefulSet that has the same one as its own. A pod that is down anyway costs them nothing.
 */
export function whyReplicaWaits(
  claims: readonly string[],
  { pods, sets, now }: Surroundings,
): string | undefined {
  const goes = (pod: Pod): boolean =>
    asClaimUser(pod).mounts.some(({ claimName }) => claims.includes(claimName));
  const owners = pods.filter((pod) => isUp(pod) && goes(pod)).flatMap((pod) => controllerOf(pod)?.uid ?? []);
  const above = sets
    .filter(({ metadata }) => owners.includes(metadata.uid))
    .flatMap((set) => controllerOf(set)?.uid ?? []);
  const kin = sets.filter(
    (set) => owners.includes(set.metadata.uid) || above.includes(controllerOf(set)?.uid ?? ''),
  );
  const siblings = pods.filter(
    (pod) => owners.includes(controllerOf(pod)?.uid ?? '') && !asClaimUser(pod).finished,
  );

  const readyMs = Math.max(0, ...kin.map(({ spec }) => spec?.minReadySeconds ?? 0)) * 1000;
  const isAvailable = (pod: Pod): boolean => isUp(pod) && (readyMs === 0 || now - readyAt(pod) >= readyMs);
  const awaited = new Set([...kin.flatMap(replicasOf), ...siblings.map(({ metadata }) => metadata.name)]);
  for (const pod of pods) if (goes(pod) || isAvailable(pod)) awaited.delete(pod.metadata.name);
  return awaited.size > 0
    ? `it waits until these are ready: ${someOf([...awaited].map((name) => `pod ${name}`))}`
    : undefined;
}

function replicasOf({ metadata, spec }: StatefulSet): string[] {
  return Array.from(
    { length: spec?.replicas ?? 1 },
    (_, i) => `${metadata.name}-${i + (spec?.ordinals?.start ?? 0)}`,
  );
}

function isUp(pod: Pod): boolean {
  return isReady(pod) && !isTerminating(pod);
}

function readyAt(pod: Pod): number {
  return Date.parse(conditionOf(pod, 'Ready')?.lastTransitionTime ?? '');
}
