// A closed home is served to nobody, and is erased when its time has come.
import { harmedByErasing, isProvisioned } from '@stowage/claims';
import { PersistentVolume, stalled, type Cache, type Outcome } from '@stowage/reconcile';
import type { Facts } from './facts.ts';
import { PURGE_AFTER, PURGE_UID, SHARES_STORAGE_WITH } from './keys.ts';

export const CLOSED = 'Closed';

// `Date.parse` finds a date, long past, in text such as "30".
const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/;

export function isClosed({ metadata }: PersistentVolume): boolean {
  return metadata.annotations?.[PURGE_AFTER] !== undefined;
}

/** A restored volume has no such time: its purge may have been called off since, or be why it was restored. */
export function purgeAfterOf({ metadata }: PersistentVolume): string | undefined {
  const { [PURGE_AFTER]: time = '', [PURGE_UID]: uid } = metadata.annotations ?? {};
  return uid === metadata.uid && TIMESTAMP.test(time) && !Number.isNaN(Date.parse(time)) ? time : undefined;
}

export function erasureTimeOf(volume: PersistentVolume): number | undefined {
  const time = purgeAfterOf(volume);
  return time === undefined ? undefined : Date.parse(time);
}

export function erasureOf([volume]: PersistentVolume[], cache: Cache): Facts['erasure'] {
  if (!volume || Date.now() < (erasureTimeOf(volume) ?? Infinity)) return undefined;
  return { problem: erasureProblem(volume, cache.list(PersistentVolume)) };
}

/** Storage is erased only if it was provisioned for this volume alone. A driver would erase any that it is told to. */
export function erasureProblem(volume: PersistentVolume, all: PersistentVolume[]): string | undefined {
  const { name, annotations } = volume.metadata;
  const twin = annotations?.[SHARES_STORAGE_WITH] ?? harmedByErasing(volume, all)?.metadata.name;
  const remedy = 'delete the PersistentVolume, and run "purge" again';
  if (twin !== undefined)
    return `Volume ${name} shares its storage with volume ${twin}, so it is not erased. To let go of it, ${remedy}`;
  if (isProvisioned(volume)) return undefined;
  return `Volume ${name} was made by hand, so it is not erased. Erase its disk, ${remedy}`;
}

export function closureOf(volume: PersistentVolume, { erasure }: Facts): Outcome<never> | undefined {
  if (!isClosed(volume)) return undefined;
  const time = purgeAfterOf(volume);
  const fate = time ? `Its files are erased after ${time}` : 'No time is set for erasing this copy of it';
  return stalled(
    CLOSED,
    `The home is closed. ${erasure?.problem ?? fate}. An administrator can open it with "purge --abort"`,
  );
}
