import { asClaimUser, isReady } from '@stowage/claims';
import { conditionOf, isTerminating, someOf, type Pod, type StatefulSet } from '@stowage/reconcile';

/** Why the replica that has these claims must not go down now. One that is down anyway costs the set nothing. */
export function whyReplicaWaits(
  { metadata, spec }: StatefulSet,
  pods: readonly Pod[],
  claims: readonly string[],
  now: number,
): string | undefined {
  const { replicas = 1, ordinals, minReadySeconds = 0 } = spec ?? {};
  const running = pods.filter((pod) => isReady(pod) && !isTerminating(pod));
  const own = running.find((pod) =>
    asClaimUser(pod).mounts.some(({ claimName }) => claims.includes(claimName)),
  );
  const available = running
    .filter((pod) => minReadySeconds === 0 || now - readyAt(pod) >= minReadySeconds * 1000)
    .map((pod) => pod.metadata.name);
  const awaited = Array.from(
    { length: replicas },
    (_, i) => `${metadata.name}-${i + (ordinals?.start ?? 0)}`,
  ).filter((name) => name !== own?.metadata.name && !available.includes(name));
  return own && awaited.length > 0
    ? `it waits until ${someOf(awaited.map((name) => `pod ${name}`))} of the same StatefulSet is ready`
    : undefined;
}

function readyAt(pod: Pod): number {
  return Date.parse(conditionOf(pod, 'Ready')?.lastTransitionTime ?? '');
}
