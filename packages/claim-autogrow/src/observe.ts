import { ClaimUsers, mountOf, usersByClaim } from '@stowage/claims';
import type { Readings } from '@stowage/kubelet-stats';
import {
  keyOf,
  Namespace,
  StorageClass,
  view,
  type Cache,
  type KubeObject,
  type Source,
} from '@stowage/reconcile';
import { poolBounds, Pools, quotaBounds, Quotas } from './bounds.ts';
import type { Claim } from './claim.ts';
import type { Facts, Obstacles } from './decisions/decide.ts';
import { policyOf, type Policy } from './decisions/policy.ts';
import { UNASKED, type Series } from './decisions/series.ts';
import { peersOf, Sets } from './peers.ts';
import { isSharedVolume, Volumes } from './volume.ts';

const Namespaces = view(Namespace, { metadataOnly: true });

export const observed: readonly Source[] = [
  ClaimUsers,
  Volumes,
  Sets,
  Namespaces,
  StorageClass,
  Quotas,
  Pools,
];

/** `undefined` unless the claim has opted in. */
export function observe(
  claim: Claim,
  set: KubeObject | undefined,
  cache: Cache,
  readings: Readings<Series>,
): Omit<Facts, 'freshAfter' | 'leadMs'> | { problem: string } | undefined {
  const storageClass = cache.get(StorageClass, { name: claim.className });
  const policy = policyOf([
    ['claim', claim],
    ['StatefulSet', set],
    ['namespace', cache.get(Namespaces, { name: claim.metadata.namespace ?? '' })],
    ['StorageClass', storageClass],
  ]);
  if (!policy || 'problem' in policy) return policy;
  const now = new Date();
  return {
    claim,
    policy,
    storageClass,
    now,
    peers: peersOf(claim, set, cache, now),
    series: seriesOf(claim, cache, readings),
    obstacles: () => obstaclesTo(claim, policy, cache),
  };
}

/** One for each of the claim's pods that is on a node. */
export function seriesOf(claim: Claim, cache: Cache, readings: Readings<Series>): Series[] {
  return cache
    .find(usersByClaim, keyOf(claim.metadata))
    .filter((pod) => pod.nodeName && !pod.finished && mountOf(pod, claim))
    .map((pod) => readings.of(pod, claim.metadata.name) ?? UNASKED);
}

function obstaclesTo(claim: Claim, { unit }: Policy, cache: Cache): Obstacles | undefined {
  const volume = cache.get(Volumes, { name: claim.volumeName ?? '' });
  if (!volume?.storage) return undefined;
  return {
    bounds: [...poolBounds(volume.pool, cache), ...quotaBounds(claim, unit, cache)],
    isMoving: volume.isMoving,
    isShared: isSharedVolume(volume, cache),
  };
}
