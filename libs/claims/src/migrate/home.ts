// A user's home moves like any volume, but userdata-volumes makes its claims. No two volumes can be written at once, so
// the new one gets the record first, and that counts from the write that closes the journal and takes it off the old one.
import type { PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { isHome } from '../core/homes.ts';
import { claimSpecFor } from '../core/volumes.ts';
import type { MoveState } from './observe.ts';
import type { Step } from './steps.ts';
import { isReservedFor } from './temporary.ts';

/** A parked home has no claim, so its move is named for one that never exists. */
export function standInFor(volume: PersistentVolume, namespace: string): PersistentVolumeClaim {
  const { uid, resourceVersion, creationTimestamp } = volume.metadata;
  return {
    metadata: { namespace, name: `stowage-home-${uid}`, uid, resourceVersion, creationTimestamp },
    spec: claimSpecFor(volume),
  };
}

export function isStandIn(claim: PersistentVolumeClaim, volume: PersistentVolume): boolean {
  return claim.metadata.uid === volume.metadata.uid;
}

/** It comes while temporary claims hold the volumes. A controller that knows no moves then sees two homes, and serves neither. */
export function recordHome({ journal }: MoveState, volume: PersistentVolume): Step | undefined {
  return journal.home && !isHome(volume) ? { name: 'recordHome', volume } : undefined;
}

export function settleHome({ journal }: MoveState, volume: PersistentVolume): Step {
  const isOurs = isReservedFor('target', journal, volume) || isReservedFor('new', journal, volume);
  return isOurs ? { name: 'parkHome', volume } : { name: 'close' };
}
