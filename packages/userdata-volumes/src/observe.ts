import { usersByClaim } from '@stowage/claims';
import {
  indexBy,
  keyOf,
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
  type Api,
  type Cache,
  type Kind,
  type KubeObject,
  type Ref,
} from '@stowage/reconcile';
import { UserVolumePool, UserVolumeReceipt, UserVolumeRequest } from './api.ts';
import type { Facts } from './facts.ts';
import { keyFor, markedKey, ownerAt, receiptName } from './marks.ts';
import { askerOf, requestsByOwner } from './requests.ts';

export const volumesByOwner = indexBy(PersistentVolume, markedKey);
export const claimsByOwner = indexBy(PersistentVolumeClaim, markedKey);
const volumesByClaim = indexBy(PersistentVolume, ({ spec }) => spec?.claimRef?.uid);

/**
 * The cache names the objects, and each is then read from the server, or else from the cache too. References are
 * followed from what was read, so a lagging cache can hide neither the user's volume nor its holder.
 */
export async function observe(key: string, cache: Cache, server?: Api): Promise<Facts> {
  async function read<T extends KubeObject>(kind: Kind<T>, refs: (Partial<Ref> | undefined)[]): Promise<T[]> {
    const named = refs.flatMap((ref) => (ref?.name ? [{ namespace: ref.namespace, name: ref.name }] : []));
    const objects: T[] = [];
    for (const ref of new Map(named.map((ref) => [keyOf(ref), ref])).values()) {
      const object = server ? await server.get(kind, ref) : cache.get(kind, ref);
      if (object) objects.push(object);
    }
    return objects;
  }

  const [pool] = await read(UserVolumePool, [{ name: ownerAt(key).pool }]);
  const [receipt] = await read(UserVolumeReceipt, [{ name: receiptName(key) }]);
  const askers = (await read(UserVolumeRequest, refsOf(cache.find(requestsByOwner, key))))
    // A namesake for another user may have taken a request's place.
    .filter(({ spec }) => keyFor(spec) === key)
    .sort((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp))
    .map(askerOf);

  const own = await read(PersistentVolume, [
    ...refsOf(cache.find(volumesByOwner, key)),
    { name: receipt?.spec.volumeName },
  ]);
  const claims = await read(PersistentVolumeClaim, [
    ...own.map(({ spec }) => (spec?.claimRef?.namespace ? spec.claimRef : undefined)),
    ...askers.map(({ claim }) => claim),
    ...refsOf(cache.find(claimsByOwner, key)),
  ]);
  // After the claims, so that a claim that was read as bound is never seen without its volume.
  const volumes = await read(PersistentVolume, [
    ...refsOf(own),
    ...claims.map(({ spec }) => ({ name: spec?.volumeName })),
    ...claims.flatMap(({ metadata }) => refsOf(cache.find(volumesByClaim, metadata.uid))),
  ]);

  const places = [...askers.map(({ claim }) => claim), ...refsOf(claims)];
  return {
    key,
    pool: pool?.spec,
    receipt,
    askers,
    claims,
    volumes,
    namespaces: await read(
      Namespace,
      places.map(({ namespace }) => ({ name: namespace })),
    ),
    // Too many to list at each pass. They are confirmed before a claim is given up.
    pods: claims.flatMap(({ metadata }) => cache.find(usersByClaim, keyOf(metadata))),
    classes: cache.list(StorageClass),
  };
}

function refsOf(objects: KubeObject[]): Ref[] {
  return objects.map(({ metadata }) => metadata);
}
