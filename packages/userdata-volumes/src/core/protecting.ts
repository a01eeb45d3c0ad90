// The steps that keep a volume from being erased, and from anyone but its user.
import { isParked, pointsAt, sharesStorage } from '@stowage/claims';
import type { PersistentVolume } from '@stowage/reconcile';
import { isFirstClaim, recordedVolumes, volumeBehind, type Home } from './home.ts';
import { markedKey, marksFor, ownerAt, SHARES_STORAGE_WITH } from './marks.ts';
import { givenTo, notesOn } from './notes.ts';
import type { Step } from './steps.ts';

/** Even one that is another's folder, since deleting it would erase their files. */
export function recordVolume(home: Home): Step | undefined {
  for (const claim of home.claims) {
    const volume = isFirstClaim(home, claim) ? volumeBehind(home, claim) : undefined;
    if (!volume) continue;
    const twin = home.twins.find((other) => sharesStorage(volume, other));
    const record = { ...marksFor(ownerAt(home.key)), [SHARES_STORAGE_WITH]: twin?.metadata.name ?? null };
    return {
      action: 'recordVolume',
      volume,
      notes: { ...notesOn(home, volume, claim), ...givenTo(claim), ...record },
    };
  }
  return undefined;
}

/** A home is retained, and is either held by a claim or parked. Of two that are one folder, the older is served. */
export function protectVolume(home: Home): Step | undefined {
  for (const volume of recordedVolumes(home)) {
    const held = home.claims.some((claim) => pointsAt(volume, claim));
    if (!held && !home.contested && !isParked(volume)) return { action: 'parkVolume', volume };
    if (volume.spec?.persistentVolumeReclaimPolicy !== 'Retain')
      return { action: 'retainVolume', volume, notes: {} };
    const older = home.twins.find((twin) => goesBefore(twin, volume));
    if (older)
      return { action: 'noteOnVolume', volume, notes: { [SHARES_STORAGE_WITH]: older.metadata.name } };
  }
  return undefined;
}

function goesBefore(twin: PersistentVolume, volume: PersistentVolume): boolean {
  const isServed = (home: PersistentVolume): boolean =>
    markedKey(home) !== undefined && home.metadata.annotations?.[SHARES_STORAGE_WITH] === undefined;
  const areRivals = isServed(twin) && isServed(volume) && markedKey(twin) !== markedKey(volume);
  return (
    areRivals &&
    sharesStorage(twin, volume) &&
    twin.metadata.creationTimestamp <= volume.metadata.creationTimestamp
  );
}
