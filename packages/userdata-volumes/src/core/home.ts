import { holdersOf, movedUidOf, pointsAt, sharesStorage, type ClaimUser } from '@stowage/claims';
import {
  hasFinalizer,
  isTerminating,
  keyOf,
  matchesLabels,
  stalled,
  waiting,
  type Outcome,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type Ref,
} from '@stowage/reconcile';
import { closureOf } from './closing.ts';
import { asksFor, isAnnotatedUnchecked, knownVolumeName, type Facts, type Requester } from './facts.ts';
import { cameWith, FIRST_VOLUME, homeKeyOf, SHARES_STORAGE_WITH } from './keys.ts';
import { copyOf, isMoving } from './moves.ts';
import { bringsItsOwn, sizeProblemIn } from './pool.ts';

/** The facts, and what follows from them. */
export interface Home extends Facts {
  /** The volume that is recorded as the user's. With several, there is none. */
  volume: PersistentVolume | undefined;
  /** The user's one claim. */
  claim: PersistentVolumeClaim | undefined;
  /** The requesters that may have the home. Unless the claim is another's, it is the first one's turn. */
  queue: Requester[];
  /** Why nobody can have the home. */
  obstacle: Outcome<never> | undefined;
}

export function homeOf(facts: Facts): Home {
  const recorded = recordedVolumes(facts);
  const volume = recorded.length === 1 ? recorded[0] : undefined;
  const admitted = facts.requesters.filter(
    (requester) => !isTerminating(requester.object) && !refusalOf(facts, requester),
  );
  // A first claim may be on its way to a requester that has the finalizer, so nobody overtakes that one.
  const queue = admitted.toSorted((a, b) => Number(hasOurFinalizer(b)) - Number(hasOurFinalizer(a)));
  const ours = facts.claims.filter((claim) => isOurs(facts, claim));
  const claim =
    ours.find((claim) => volume && pointsAt(volume, claim)) ??
    ours.find((claim) => isFirstClaim(facts, claim)) ??
    ours.find((claim) => queue.some((requester) => asksFor(requester, claim.metadata))) ??
    ours.find((claim) => cameWith(facts.key, volume, claim));
  return { ...facts, volume, claim, queue, obstacle: obstacleOf(facts) };
}

export function recordedVolumes({ key, volumes }: Pick<Facts, 'key' | 'volumes'>): PersistentVolume[] {
  const recorded = volumes.filter((volume) => homeKeyOf(volume) === key);
  return recorded.filter(({ metadata }) => !recorded.some((other) => copyOf(other) === metadata.name));
}

export function volumeBehind({ volumes }: Facts, claim: PersistentVolumeClaim): PersistentVolume | undefined {
  return volumes.find((volume) => pointsAt(volume, claim));
}

export function hasOurFinalizer(requester: Requester): boolean {
  return hasFinalizer(requester.object, FIRST_VOLUME);
}

/** Marks can be forged, so a volume's record or a requester must bear them out, unless the claim holds nothing. */
export function isOurs(facts: Facts, claim: PersistentVolumeClaim): boolean {
  const volume = volumeBehind(facts, claim);
  if (facts.volumes.some((own) => cameWith(facts.key, own, claim))) return true;
  if (homeKeyOf(claim) !== facts.key) return false;
  if (isFirstClaim(facts, claim)) return true;
  if (volume) return homeKeyOf(volume) === facts.key;
  if (!claim.spec?.volumeName) return hasFinalizer(claim, FIRST_VOLUME);
  // Its volume is lost, or has yet to be handed over.
  if (claim.status?.phase === 'Lost') return true;
  return [knownVolumeName(facts), ...(facts.receipt?.spec.formerVolumeNames ?? [])].includes(
    claim.spec.volumeName,
  );
}

/** Whether we made this claim to get the user a volume, and have yet to record one. */
export function isFirstClaim(facts: Facts, claim: PersistentVolumeClaim): boolean {
  return firstRequestersOf(facts, claim).some(({ uncheckedBy }) => !uncheckedBy);
}

/** The requesters for which the claim seems to have been made, while its volume has no record. */
export function firstRequestersOf(facts: Facts, claim: PersistentVolumeClaim): Requester[] {
  const volume = volumeBehind(facts, claim);
  if (homeKeyOf(claim) !== facts.key || !hasFinalizer(claim, FIRST_VOLUME)) return [];
  if (volume && homeKeyOf(volume) !== undefined) return [];
  // A crash may have come between making the claim and noting its UID, and a restore changes that.
  const plausible = !bringsItsOwn(claim, volume, facts.pool);
  return facts.requesters.filter(
    (requester) =>
      requester.claimUID === claim.metadata.uid ||
      (plausible && hasOurFinalizer(requester) && asksFor(requester, claim.metadata)),
  );
}

/** Whether the claim can never hold the home: the user has another volume, or has lost this one and may start again. */
export function isReplaceable(home: Home, claim: PersistentVolumeClaim): boolean {
  const { volume, obstacle } = home;
  if (volume) return !pointsAt(volume, claim) && claim.spec?.volumeName !== volume.metadata.name;
  return !obstacle && !isFirstClaim(home, claim);
}

/** The requesters for which a claim stays. */
export function requestersOf(facts: Facts, claim: Ref): Requester[] {
  if (!mayEnter(facts, claim)) return [];
  return facts.requesters.filter(
    (requester) =>
      asksFor(requester, claim) && !isTerminating(requester.object) && !isAnnotatedUnchecked(requester),
  );
}

/** The pods for which a claim stays. No pod can have mounted a claim that never had a volume. */
export function podsOn({ pods }: Pick<Facts, 'pods'>, claim: PersistentVolumeClaim): ClaimUser[] {
  const holders = claim.spec?.volumeName ? holdersOf(claim, pods) : [];
  // A move's sender goes with the claim.
  return holders.filter(({ metadata }) => movedUidOf(metadata.name) !== claim.metadata.uid);
}

/** A pool that serves nobody, being missing or invalid say, drives nobody out either. */
export function mayEnter({ pool, refusal, namespaces }: Facts, claim: Ref): boolean {
  const selector = refusal ? undefined : pool?.namespaceSelector;
  const namespace = namespaces.find(({ metadata }) => metadata.name === claim.namespace);
  return namespace !== undefined && matchesLabels(namespace, selector ?? {});
}

/** Why this requester cannot have the home, whoever else asks. */
export function refusalOf(facts: Facts, requester: Requester): Outcome<never> | undefined {
  const { pool, refusal, claims } = facts;
  if (!pool || refusal) return refusal;
  const [volume] = recordedVolumes(facts);
  const claim = claims.find(({ metadata }) => asksFor(requester, metadata));
  // A home that is already there is within the requester's reach anyway.
  const hasIt = volume && claim && pointsAt(volume, claim) && !isAnnotatedUnchecked(requester);
  if (requester.uncheckedBy && !hasIt) {
    const cause = `The admission policy ${requester.uncheckedBy} was not in force when this was created`;
    return stalled('Unchecked', `${cause}, so nothing vouches for its user. Create it anew`);
  }
  if (!mayEnter(facts, requester.claim))
    return stalled('NamespaceNotAllowed', `This namespace is not admitted by ${pool.namespacesField}`);
  const problem =
    requester.size === undefined
      ? undefined
      : sizeProblemIn(pool, 'spec.size', requester.size, volume?.spec?.capacity?.['storage']);
  if (problem) return stalled('InvalidSize', problem);
  if (claim && !isOurs(facts, claim)) return nameTakenBy(claim, facts);
  return (volume ?? claim) ? undefined : requester.conflict;
}

function nameTakenBy({ metadata, spec }: PersistentVolumeClaim, { volumes }: Facts): Outcome<never> {
  const isAHome = volumes.some((volume) => volume.metadata.name === spec?.volumeName && homeKeyOf(volume));
  const remedy = isAHome ? ". It is another's: if nothing uses it, delete it, and that home is parked" : '';
  return stalled('ClaimNameTaken', `Claim ${keyOf(metadata)} exists and is not this user's home${remedy}`);
}

function obstacleOf(facts: Facts): Outcome<never> | undefined {
  const recorded = recordedVolumes(facts);
  const [volume] = recorded;
  if (!volume) return lossOf(facts);
  if (recorded.length > 1) {
    const names = recorded.map(({ metadata }) => metadata.name).join(', ');
    return stalled('VolumeAmbiguous', `Several volumes are recorded as this user's: ${names}`);
  }

  const { name } = volume.metadata;
  if (isMoving(volume))
    return waiting(
      'Migrating',
      `The home is being moved from volume ${name} to another, and is served once that has ended`,
    );
  const holder = facts.claims.find((claim) => pointsAt(volume, claim));
  if (holder && !isOurs(facts, holder))
    return stalled('VolumeTaken', `Volume ${name} is bound to a foreign claim, ${keyOf(holder.metadata)}`);
  if (!holder && isTerminating(volume))
    return waiting('VolumeTerminating', `Volume ${name} is being deleted`);
  return sharingOf(volume, facts) ?? closureOf(volume, facts);
}

/** Of two homes in one folder, nothing that outlasts a restore tells whose the files are. */
function sharingOf(volume: PersistentVolume, { key, sameStorage }: Facts): Outcome<never> | undefined {
  const sharesStorageWith = ({ metadata }: PersistentVolume): string | undefined =>
    metadata.annotations?.[SHARES_STORAGE_WITH];
  const conflicting = sameStorage.find(
    (twin) =>
      (homeKeyOf(twin) ?? key) !== key &&
      sharesStorageWith(twin) === undefined &&
      sharesStorage(volume, twin),
  );
  const twin = sharesStorageWith(volume) ?? conflicting?.metadata.name;
  if (twin === undefined) return undefined;
  const remedy = sharesStorageWith(volume)
    ? 'Delete the PersistentVolume, which keeps the files, and purge this user'
    : `Annotate the one that must give way with ${SHARES_STORAGE_WITH}=THE-OTHER`;
  return stalled(
    'StorageShared',
    `Volume ${volume.metadata.name} is the same storage as volume ${twin}. ${remedy}`,
  );
}

function lossOf(facts: Facts): Outcome<never> | undefined {
  const name = knownVolumeName(facts);
  if (name === undefined || facts.pool?.onVolumeLost === 'StartEmpty') return undefined;
  return stalled(
    'VolumeLost',
    `Volume ${name} is gone, or is no longer recorded as this user's. ` +
      'Restore it, or run "stowage-userdata-volumes purge" for this user to start with an empty home',
  );
}
