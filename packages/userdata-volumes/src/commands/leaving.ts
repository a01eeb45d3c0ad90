// What purge, rename and release share: a volume ceases to be its user's home.
import { isParked, pointsAt, type Reader as Lister } from '@stowage/claims';
import { keyOf, PersistentVolumeClaim, type Api, type PersistentVolume } from '@stowage/reconcile';
import { UserVolumeReceipt } from '../api.ts';
import { namesOf, usersOf } from '../core/claim-users.ts';
import { CLOSED } from '../core/closing.ts';
import { knownVolumeName } from '../core/facts.ts';
import { isOurs, podsOn, type Home } from '../core/home.ts';
import { homeKeyOf, ownerAt } from '../core/keys.ts';
import { isMoving } from '../core/moves.ts';
import { writeReceipt } from '../core/perform.ts';
import { describe, homeAt, platformOf, type Sight } from './survey.ts';

/** The user's claims, but for one that is to stay. */
export function claimsToGo(home: Home, kept?: PersistentVolumeClaim): PersistentVolumeClaim[] {
  return home.claims.filter((claim) => isOurs(home, claim) && claim.metadata.uid !== kept?.metadata.uid);
}

/** Throws if anything asks for the home, or names a claim that would go. */
export async function checkUnheld(
  home: Home,
  volume: PersistentVolume | undefined,
  lister: Lister,
  kept?: PersistentVolumeClaim,
): Promise<void> {
  const foreign = home.claims.filter((claim) => volume && pointsAt(volume, claim) && !isOurs(home, claim));
  // Whoever waits for a lost or closed home holds nothing, and starts anew once it is forgotten.
  const requesters = volume && home.obstacle?.reason !== CLOSED ? home.requesters : [];
  const users = await Promise.all(
    claimsToGo(home, kept).map(async (claim) =>
      volume ? usersOf(lister, claim) : { pods: podsOn(home, claim), workloads: [] },
    ),
  );
  const holders = [
    ...requesters.map(({ kind, object }) => `${kind.kind} ${keyOf(object.metadata)}`),
    ...users.flatMap(namesOf),
    ...foreign.map(({ metadata }) => `claim ${keyOf(metadata)}`),
  ];
  if (holders.length > 0)
    throw new Error(`The home of ${describe(ownerAt(home.key))} is held by ${holders.join(', ')}`);
}

/** Deletes the volume's idle claim, and resolves to what must happen before the volume can be written. */
export async function vacate(
  confirmed: Home,
  home: Home,
  volume: PersistentVolume,
  api: Api,
  kept?: PersistentVolumeClaim,
): Promise<string | undefined> {
  // A hand-over changes what the volume points at, and one that comes later makes the caller's write fail.
  const isAsConfirmed =
    isParked(volume) || volume.spec?.claimRef?.uid === confirmed.volume?.spec?.claimRef?.uid;
  if (homeKeyOf(volume) !== home.key || !isAsConfirmed || isMoving(volume))
    throw new Error(`Volume ${volume.metadata.name} has just changed hands, so it is left alone`);
  const idle = home.claims.find(
    (claim) => pointsAt(volume, claim) && claim.metadata.uid !== kept?.metadata.uid,
  );
  if (!idle) return undefined;
  await api.delete(PersistentVolumeClaim, idle);
  return `Claim ${keyOf(idle.metadata)} is not gone yet`;
}

/** Makes the user a new one, once the volume is no longer theirs. The receipt goes last, so that a rerun goes on. */
export async function forget(key: string, name: string, { reader, api }: Sight): Promise<undefined> {
  const home = await homeAt(key, reader);
  // One that a restore or a late request left unbound would keep the user from starting again.
  for (const claim of claimsToGo(home).filter(({ spec }) => spec?.volumeName === name))
    await api.delete(PersistentVolumeClaim, claim);
  const owner = ownerAt(key);
  await platformOf(owner.pool)?.forget?.(owner, name, reader, api);
  if (home.receipt?.spec.volumeName === name) await api.delete(UserVolumeReceipt, home.receipt);
}

/** The user's last volume, if it has lost their record and they have yet to be forgotten. */
export function leftVolume(home: Home): PersistentVolume | undefined {
  return home.volumes.find(
    (volume) => volume.metadata.name === knownVolumeName(home) && homeKeyOf(volume) !== home.key,
  );
}

/** A receipt that lags, after a move say, could not be told from that of a user who has started anew. */
export async function updateReceipt(api: Api, home: Home, { metadata }: PersistentVolume): Promise<void> {
  if (home.receipt?.spec.volumeName !== metadata.name) await writeReceipt(api, home, metadata.name);
}

/** For a question: the claims that go along the way. */
export function deleting(claims: PersistentVolumeClaim[]): string {
  return claims.map(({ metadata }) => `, and delete the idle claim ${keyOf(metadata)}`).join('');
}
