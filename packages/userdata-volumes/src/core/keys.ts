import { HOME_POOL, HOME_USER, homeOwnerOf, lastClaimOf, type HomeOwner } from '@stowage/claims';
import {
  keyOf,
  timestamp,
  type KubeObject,
  type PersistentVolume,
  type PersistentVolumeClaim,
} from '@stowage/reconcile';
import { createHash } from 'node:crypto';

/** Holds a first claim, and whoever asked for it, until its volume is retained and recorded. */
export const FIRST_VOLUME = 'stowage.dev/first-volume';

/** On a volume, while it has the claim that it came with, which we did not make: that claim's UID at the time. */
export const ADOPTED_CLAIM = 'stowage.dev/adopted-claim';

/** On a volume: the UID of the claim that a requester last had. */
export const GIVEN_CLAIM = 'stowage.dev/given-claim';

/** On a volume: the size that its last claim asked for. */
export const REQUESTED_SIZE = 'stowage.dev/requested-size';

/** On a volume: its last claim's capacity, if that had yet to reach the request. */
export const GROWING_FROM = 'stowage.dev/growing-from';

/** On a volume: another one, whose folder it turned out to be. Nobody is served it. */
export const SHARES_STORAGE_WITH = 'stowage.dev/shares-storage-with';

/** Kubernetes' own, on a volume: the capacity that its next claim is to report. */
export const PRE_RESIZE_CAPACITY = 'volume.alpha.kubernetes.io/pre-resize-capacity';

/** On a volume: {@link IN_USE} while a pod has it, or the time at which that ended. */
export const LAST_USED = 'stowage.dev/last-used';
export const IN_USE = 'now';

/** On a volume: when it was last given to its user, by the controller or a command. It is idle from then at most. */
export const LAST_GIVEN = 'stowage.dev/last-given';

export function givenNow(): Record<string, string> {
  return { [LAST_GIVEN]: timestamp() };
}

/** On a volume: its last requesters all stated a size, so the template's does not apply. */
export const OWN_SIZE = 'stowage.dev/own-size';

/** On a volume: the least size of this one home, whatever its requesters ask for. */
export const WANTED_SIZE = 'stowage.dev/wanted-size';

/** On a volume: the home is closed, and is to be erased after this time. */
export const PURGE_AFTER = 'stowage.dev/purge-after';

/** On a volume: the UID that it had when it was closed. One with another UID has been restored, and is not erased. */
export const PURGE_UID = 'stowage.dev/purge-uid';

/** The patch that opens a closed home. */
export const NO_PURGE = { [PURGE_AFTER]: null, [PURGE_UID]: null };

/** On a returning user's claim, until the volume points at it. */
export const AWAITS_VOLUME = 'stowage.dev/awaits-volume';

/** On a requester that no policy checked: that policy. A restore renews its age, but keeps this. */
export const UNCHECKED = 'stowage.dev/unchecked';

/** How the labels begin by which a platform finds a user's claim. */
export const OFFER_PREFIX = 'userdata.stowage.dev/';

export type Owner = HomeOwner;

/** A pool's name has no slash, so no two owners share a key. */
export function keyFor({ pool, user }: Owner): string {
  return `${pool}/${user}`;
}

export function ownerAt(key: string): Owner {
  const slash = key.indexOf('/');
  return { pool: key.slice(0, slash), user: key.slice(slash + 1) };
}

/** On a volume, these annotations are the record. On a claim they prove nothing: any editor can write them. */
export function homeAnnotations({ pool, user }: Owner): Record<string, string> {
  return { [HOME_POOL]: pool, [HOME_USER]: user };
}

/** The key of the owner that the object's marks name. */
export function homeKeyOf(object: KubeObject): string | undefined {
  const owner = homeOwnerOf(object);
  return owner && keyFor(owner);
}

/** The patch that takes the record, and all that goes with it, off a volume. */
export const NO_RECORD = Object.fromEntries(
  [
    HOME_POOL,
    HOME_USER,
    ADOPTED_CLAIM,
    GIVEN_CLAIM,
    REQUESTED_SIZE,
    GROWING_FROM,
    SHARES_STORAGE_WITH,
    LAST_USED,
    LAST_GIVEN,
    OWN_SIZE,
    WANTED_SIZE,
    PURGE_AFTER,
    PURGE_UID,
  ].map((key) => [key, null]),
);

/** Whether Kubernetes chose the claim's volume, or the volume's claim. Otherwise the object itself named the other. */
export function wasMatched({ metadata }: KubeObject): boolean {
  return metadata.annotations?.['pv.kubernetes.io/bound-by-controller'] !== undefined;
}

/** Whether the volume was adopted for this user with this claim. After a restore, only our marks tell it from a namesake. */
export function cameWith(
  key: string,
  volume: PersistentVolume | undefined,
  claim: PersistentVolumeClaim,
): boolean {
  const adopted = volume?.metadata.annotations?.[ADOPTED_CLAIM];
  if (!volume || adopted === undefined || homeKeyOf(volume) !== key) return false;
  if (adopted === claim.metadata.uid) return true;
  const last = lastClaimOf(volume);
  const namesIt = claim.spec?.volumeName === volume.metadata.name && !wasMatched(claim);
  return namesIt && homeKeyOf(claim) === key && last !== undefined && keyOf(last) === keyOf(claim.metadata);
}

export function receiptName(key: string): string {
  return createHash('sha256').update(key).digest('hex').slice(0, 32);
}
