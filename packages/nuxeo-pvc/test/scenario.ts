import { PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import type { Invariant } from '@stowage/testing';
import { Nuxeo } from '../src/api.ts';
import { operator } from './fixtures.ts';

/** What all the explorations share. */
export const scenario = { operator, observe: [Nuxeo, PersistentVolumeClaim, PersistentVolume] };

/** Every volume stays, is never free for a stranger, and is retained before its claim starts to go. */
export const noVolumeIsLost: Invariant = (world, before) =>
  before.list(PersistentVolume).every(({ metadata, status }) => {
    const volume = world.get(PersistentVolume, metadata);
    if (!volume || (status?.phase === 'Bound' && volume.status?.phase === 'Available')) return false;
    const { claimRef, persistentVolumeReclaimPolicy } = volume.spec!;
    const claim = world
      .list(PersistentVolumeClaim)
      .find((candidate) => candidate.metadata.uid === claimRef?.uid);
    return (
      persistentVolumeReclaimPolicy === 'Retain' || (claim !== undefined && !claim.metadata.deletionTimestamp)
    );
  });
