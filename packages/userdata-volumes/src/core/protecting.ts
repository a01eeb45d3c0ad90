// The steps that keep a volume from being erased, and from anyone but its user.
import { isParked, pointsAt, sharesStorage } from '@stowage/claims';
import { firstRequestersOf, isFirstClaim, recordedVolumes, volumeBehind, type Home } from './home.ts';
import { homeAnnotations, ownerAt, SHARES_STORAGE_WITH } from './keys.ts';
import type { Step } from './steps.ts';
import { annotationsFrom, givenTo } from './volume-annotations.ts';

/** Even one that is another's folder, since deleting it would erase their files. */
export function recordVolume(home: Home): Step | undefined {
  for (const claim of home.claims) {
    const volume = isFirstClaim(home, claim) ? volumeBehind(home, claim) : undefined;
    if (!volume) continue;
    const twin = home.sameStorage.find((other) => sharesStorage(volume, other));
    const record = {
      ...homeAnnotations(ownerAt(home.key)),
      [SHARES_STORAGE_WITH]: twin?.metadata.name ?? null,
    };
    return {
      action: 'recordVolume',
      volume,
      notes: { ...annotationsFrom(home, volume, claim), ...givenTo(claim), ...record },
    };
  }
  return undefined;
}

/** A home is retained, and is either held by a claim or parked. */
export function protectVolume(home: Home): Step | undefined {
  const recorded = recordedVolumes(home);
  const free = recorded.find(
    (volume) => !isParked(volume) && !home.claims.some((claim) => pointsAt(volume, claim)),
  );
  if (free && !home.contested) return { action: 'parkVolume', volume: free };
  // An unchecked requester vouches for no record, but its pods may have written files.
  const unrecorded = home.claims
    .filter((claim) => firstRequestersOf(home, claim).length > 0)
    .flatMap((claim) => volumeBehind(home, claim) ?? []);
  const volume = [...recorded, ...unrecorded].find(
    ({ spec }) => spec?.persistentVolumeReclaimPolicy !== 'Retain',
  );
  return volume && { action: 'retainVolume', volume, notes: {} };
}
