// What a claim's metadata should say of a home. It does not decide who gets it.
import { isTerminating, type Patch, type PersistentVolumeClaim } from '@stowage/reconcile';
import { asksFor } from './facts.ts';
import { isOurs, isReplaceable, volumeBehind, type Home } from './home.ts';
import { AWAITS_VOLUME, homeAnnotations, homeKeyOf, OFFER_PREFIX, ownerAt } from './keys.ts';

export type MetadataPatch = Patch<PersistentVolumeClaim['metadata']>;

/** The change that the claim's metadata needs, if any. */
export function metadataDue(home: Home, claim: PersistentVolumeClaim): MetadataPatch | undefined {
  const labels = labelsDue(home, claim);
  if (homeKeyOf(claim) === home.key) {
    // The binder looks at a waiting claim again only when that changes, or else every 15 s.
    const arrived = volumeBehind(home, claim)?.status?.phase === 'Bound';
    if (arrived && claim.metadata.annotations?.[AWAITS_VOLUME])
      return { labels, annotations: { [AWAITS_VOLUME]: null } };
    return labels && { labels };
  }
  if (!isOurs(home, claim)) return undefined;
  // It was adopted. Its former owner's end must not take it from the user's other requesters.
  return { labels, annotations: homeAnnotations(ownerAt(home.key)), ownerReferences: null };
}

/** A platform mounts whichever claim has its label, so the label is there only while that is right. */
function labelsDue(home: Home, claim: PersistentVolumeClaim): Record<string, string | null> | undefined {
  const { labels = {} } = claim.metadata;
  const stale = Object.keys(labels).filter((name) => name.startsWith(OFFER_PREFIX));
  const wanted = {
    ...Object.fromEntries(stale.map((name) => [name, null])),
    ...(isOnOffer(home, claim) && home.offerLabel),
  };
  return Object.entries(wanted).some(([name, value]) => labels[name] !== value) ? wanted : undefined;
}

function isOnOffer(home: Home, claim: PersistentVolumeClaim): boolean {
  if (claim !== home.claim || home.obstacle || isTerminating(claim) || isReplaceable(home, claim))
    return false;
  return home.queue.some((requester) => asksFor(requester, claim.metadata));
}
