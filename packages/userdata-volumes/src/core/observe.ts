import { ClaimUsers, classNameOf, lastClaimOf, usersByClaim } from '@stowage/claims';
import {
  indexBy,
  keyOf,
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
  type Source,
} from '@stowage/reconcile';
import { UserVolumeReceipt } from '../api.ts';
import { erasureOf } from './closing.ts';
import type { Facts } from './facts.ts';
import { recordedVolumes } from './home.ts';
import { homeKeyOf, ownerAt, receiptName } from './keys.ts';
import { successorOf, withSuccessors } from './moves.ts';
import type { Platform } from './platform.ts';
import { refsOf, type Reader } from './reader.ts';
import { conflictFor, sameStorageAs } from './storage.ts';

export const volumesByOwner = indexBy(PersistentVolume, homeKeyOf);
export const claimsByOwner = indexBy(PersistentVolumeClaim, homeKeyOf);
const volumesByClaim = indexBy(PersistentVolume, ({ spec }) => spec?.claimRef?.uid);

/** All that {@link observe} reads. */
export function sourcesOf(platforms: Platform[]): Source[] {
  return [
    ...[PersistentVolume, PersistentVolumeClaim, UserVolumeReceipt, Namespace, StorageClass, ClaimUsers],
    ...platforms.flatMap(({ requestersByOwner, watches }) => [requestersByOwner.view, ...watches]),
  ];
}

/** References are followed from what was read, so a lagging cache can hide neither the user's volume nor its holder. */
export async function observe(key: string, platform: Platform, reader: Reader): Promise<Facts> {
  const { cache } = reader;
  const demand = await platform.demandOf(ownerAt(key), reader);
  const { receipt, volumes: own } = await observeRecords(key, reader, demand.inherited);
  const { pool } = demand;
  const isNew = !own.some((volume) => homeKeyOf(volume) === key);
  const requesters = demand.requesters
    .toSorted((a, b) =>
      a.object.metadata.creationTimestamp.localeCompare(b.object.metadata.creationTimestamp),
    )
    .map((requester) =>
      isNew && pool ? { ...requester, conflict: conflictFor(requester.claim, pool, cache) } : requester,
    );
  const claims = await reader.all(PersistentVolumeClaim, [
    ...own.filter((volume) => !successorOf(volume, key)).map(lastClaimOf),
    ...requesters.map(({ claim }) => claim),
    ...refsOf(cache.find(claimsByOwner, key)),
  ]);
  // After the claims, so that a claim that was read as bound is never seen without its volume.
  const read = await reader.all(PersistentVolume, [
    ...refsOf(own),
    ...claims.map(({ spec }) => ({ name: spec?.volumeName })),
    ...claims.flatMap(({ metadata }) => refsOf(cache.find(volumesByClaim, metadata.uid))),
  ]);
  const volumes = await withSuccessors(read, key, reader);

  const places = [...requesters.map(({ claim }) => claim), ...refsOf(claims)];
  return {
    ...demand,
    ...{ key, receipt, requesters, claims, volumes },
    erasure: erasureOf(recordedVolumes({ key, volumes }), cache),
    sameStorage: volumes.flatMap((volume) => sameStorageAs(volume, cache)),
    namespaces: await reader.all(
      Namespace,
      places.map(({ namespace }) => ({ name: namespace })),
    ),
    // Too many to list at each reconcile. They are confirmed before a claim is given up.
    pods: claims.flatMap(({ metadata }) => cache.find(usersByClaim, keyOf(metadata))),
    classes: claims.flatMap((claim) => cache.get(StorageClass, { name: classNameOf(claim) }) ?? []),
  };
}

/** The user's receipt, and the volumes that may be theirs. */
export async function observeRecords(
  key: string,
  reader: Reader,
  inherited?: string,
): Promise<Pick<Facts, 'receipt' | 'volumes'>> {
  const receipt = await reader.get(UserVolumeReceipt, { name: receiptName(key) });
  const volumes = await reader.all(PersistentVolume, [
    ...refsOf(reader.cache.find(volumesByOwner, key)),
    { name: receipt?.spec.volumeName ?? inherited },
  ]);
  return { receipt, volumes: await withSuccessors(volumes, key, reader) };
}
