// What a volume's annotations should say of its claim, since the claim takes all that along when it goes.
import { claimSpecFor, isLarger, pointsAt, type ClaimSpec } from '@stowage/claims';
import type { PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { podsOn, requestersOf, type Home } from './home.ts';
import { GIVEN_CLAIM, GROWING_FROM, OWN_SIZE, PRE_RESIZE_CAPACITY, REQUESTED_SIZE } from './keys.ts';

/** A patch of annotations. */
export type Annotations = Record<string, string | null>;

export function annotationsFrom(
  home: Home,
  volume: PersistentVolume,
  claim: PersistentVolumeClaim,
): Annotations {
  const request = claim.spec?.resources?.requests?.['storage'] ?? null;
  const notes: Annotations = { [REQUESTED_SIZE]: request };
  const requesters = requestersOf(home, claim.metadata);
  const hasOwnSize = requesters.every(({ size }) => size !== undefined);
  if (requesters.length > 0) Object.assign(notes, givenTo(claim), { [OWN_SIZE]: hasOwnSize ? 'true' : null });
  const capacity = claim.status?.capacity?.['storage'];
  if (claim.status?.phase !== 'Bound' || capacity === undefined) return notes;
  notes[GROWING_FROM] = isLarger(request ?? undefined, capacity) ? capacity : null;
  // Only a resizer that sets this annotation also removes it.
  if (!isLarger(capacityOf(volume), capacity)) notes[PRE_RESIZE_CAPACITY] = null;
  return notes;
}

export function givenTo({ metadata }: PersistentVolumeClaim): Annotations {
  return { [GIVEN_CLAIM]: metadata.uid };
}

export function hasAnnotations({ metadata }: PersistentVolume, notes: Annotations): boolean {
  return Object.entries(notes).every(([key, value]) => (metadata.annotations?.[key] ?? null) === value);
}

/** Makes Kubernetes give the next claim the file system's size as its capacity, so that the growth goes on. */
export function unfinishedGrowth(volume: PersistentVolume): Annotations {
  const from = volume.metadata.annotations?.[GROWING_FROM];
  return from !== undefined && isLarger(capacityOf(volume), from) ? { [PRE_RESIZE_CAPACITY]: from } : {};
}

/** A returning claim asks for what the last one did, which a quota counts. The volume may be much larger. */
export function returningClaimSpec(volume: PersistentVolume, wanted: string): ClaimSpec {
  const { annotations = {} } = volume.metadata;
  const capacity = capacityOf(volume);
  const size = annotations[REQUESTED_SIZE] ?? (PRE_RESIZE_CAPACITY in annotations ? capacity : wanted);
  return {
    ...claimSpecFor(volume),
    resources: { requests: { storage: isLarger(size, capacity) ? capacity : size } },
  };
}

/** Whether a pod has the user's volume now. A claim or a requester alone is no use. */
export function isInUse(home: Home): boolean {
  const { volume, claim } = home;
  if (!volume || !claim || !pointsAt(volume, claim)) return false;
  return podsOn(home, claim).length > 0;
}

export function capacityOf({ spec }: PersistentVolume): string {
  return spec?.capacity?.['storage'] ?? '';
}
