import {
  ClaimUsers,
  HOME_POOL,
  mountOf,
  moveSummaryOf,
  sharesStorage,
  storageKeyOf,
  usersByClaim,
} from '@stowage/claims';
import type { Readings } from '@stowage/kubelet-stats';
import {
  essentialsOf,
  indexBy,
  keyOf,
  Namespace,
  PersistentVolume,
  StorageClass,
  view,
  type Cache,
  type Source,
} from '@stowage/reconcile';
import { poolBounds, Pools, quotaBounds, Quotas } from './bounds.ts';
import type { Claim } from './claim.ts';
import type { Facts } from './decisions/decide.ts';
import type { Policy, Scope } from './decisions/policy.ts';
import { UNASKED, type Series } from './decisions/series.ts';
import { peersOf, setOf, Sets } from './peers.ts';

const Namespaces = view(Namespace, { metadataOnly: true });
const Volumes = view(PersistentVolume, {
  project: (volume) => {
    const { csi, nfs, hostPath, local, nodeAffinity } = volume.spec ?? {};
    return {
      metadata: essentialsOf(volume),
      spec: { csi, nfs, hostPath, local, nodeAffinity },
      storage: volume.status?.phase === 'Bound' ? storageKeyOf(volume) : undefined,
      // On a claim, its user could remove the annotation.
      pool: volume.metadata.annotations?.[HOME_POOL],
      isMoving: moveSummaryOf(volume) !== undefined,
    };
  },
});
const volumesByStorage = indexBy(Volumes, ({ storage }) => storage);

export const observed: readonly Source[] = [
  ClaimUsers,
  Volumes,
  Sets,
  Namespaces,
  StorageClass,
  Quotas,
  Pools,
];

/** The objects whose annotations apply to the claim, the nearest first. */
export function scopesOf(claim: Claim, cache: Cache): Scope[] {
  return [
    ['claim', claim],
    ['StatefulSet', setOf(claim, cache)],
    ['namespace', cache.get(Namespaces, { name: claim.metadata.namespace ?? '' })],
    ['StorageClass', cache.get(StorageClass, { name: claim.className })],
  ];
}

/** `undefined` until the claim's volume is in the cache. */
export function observe(
  claim: Claim,
  policy: Policy,
  cache: Cache,
  readings: Readings<Series>,
): Omit<Facts, 'freshAfter' | 'leadMs'> | undefined {
  const volume = cache.get(Volumes, { name: claim.spec?.volumeName ?? '' });
  if (!volume?.storage) return undefined;
  const now = new Date();
  return {
    claim,
    policy,
    now,
    storageClass: cache.get(StorageClass, { name: claim.className }),
    bounds: [...poolBounds(volume.pool, cache), ...quotaBounds(claim, policy.unit, cache)],
    peers: peersOf(claim, cache, now),
    isMoving: volume.isMoving,
    sharesVolume: cache
      .find(volumesByStorage, volume.storage)
      .some((other) => other !== volume && sharesStorage(volume, other)),
    series: cache
      .find(usersByClaim, keyOf(claim.metadata))
      .filter((pod) => pod.nodeName && !pod.finished && mountOf(pod, claim))
      .map((pod) => readings.of(pod, claim.metadata.name) ?? UNASKED),
  };
}
