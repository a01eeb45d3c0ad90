// Which of a user's claims should go.
import { pointsAt } from '@stowage/claims';
import { isTerminating, type PersistentVolumeClaim } from '@stowage/reconcile';
import { isClosed } from './closing.ts';
import {
  isOurs,
  isReplaceable,
  mayEnter,
  podsOn,
  recordedVolumes,
  requestersOf,
  volumeBehind,
  type Home,
} from './home.ts';
import { AWAITS_VOLUME, cameWith, GIVEN_CLAIM, homeKeyOf, SHARES_STORAGE_WITH, wasMatched } from './keys.ts';

/** A claim of the user's that leads to another's files. It goes at once, so that no further pod can mount it. */
export function misboundClaim(home: Home): PersistentVolumeClaim | undefined {
  return home.claims.find((claim) => {
    const volume = volumeBehind(home, claim);
    if (volume?.spec?.persistentVolumeReclaimPolicy !== 'Retain') return false;
    if (homeKeyOf(claim) !== home.key || isTerminating(claim) || cameWith(home.key, volume, claim))
      return false;
    const owner = homeKeyOf(volume);
    return owner === home.key
      ? volume.metadata.annotations?.[SHARES_STORAGE_WITH] !== undefined
      : owner !== undefined && wasMatched(claim);
  });
}

export function surplusClaim(home: Home): PersistentVolumeClaim | undefined {
  return home.claims.find(
    (claim) =>
      isOurs(home, claim) &&
      !isTerminating(claim) &&
      !isNeeded(home, claim) &&
      podsOn(home, claim).length === 0,
  );
}

function isNeeded(home: Home, claim: PersistentVolumeClaim): boolean {
  const { key, volumes, queue, obstacle, dependents } = home;
  const adopted = volumes.some((volume) => cameWith(key, volume, claim));
  if (home.volume && isClosed(home.volume)) return adopted && dependents !== undefined;
  // Until a person has chosen among several volumes, any of their claims may be the one.
  const isTheOne = recordedVolumes(home).length > 1 || (claim === home.claim && !isReplaceable(home, claim));
  if (isTheOne && requestersOf(home, claim.metadata).length > 0) return true;
  if (queue.length > 0 && !obstacle) return adopted && dependents !== undefined;
  // The platform that an adopted claim comes from may go on using it, until the user asks for another.
  return (
    adopted || (mayEnter(home, claim.metadata) && (isRetained(home, claim) || mayBeRestored(home, claim)))
  );
}

function isRetained({ pool, volume }: Home, claim: PersistentVolumeClaim): boolean {
  return pool?.retainClaims === true && volume !== undefined && pointsAt(volume, claim);
}

/** No requester has had this very claim, so its requesters and its pool may be yet to come back. A changed UID only keeps. */
function mayBeRestored(home: Home, claim: PersistentVolumeClaim): boolean {
  const { metadata, spec, status } = claim;
  if (!spec?.volumeName || metadata.annotations?.[AWAITS_VOLUME] || status?.phase === 'Lost') return false;
  return volumeBehind(home, claim)?.metadata.annotations?.[GIVEN_CLAIM] !== metadata.uid;
}
