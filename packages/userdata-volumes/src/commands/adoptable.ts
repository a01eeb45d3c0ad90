// Whether a volume can become a user's home, and how it does.
import { isGoing, isMarkedByMove, lastClaimOf, pointsAt, sharesStorage } from '@stowage/claims';
import {
  claimantOf,
  controllerOf,
  isTerminating,
  keyOf,
  PersistentVolume,
  PersistentVolumeClaim,
  unlessConflict,
  type Api,
  type Cache,
  type Ref,
} from '@stowage/reconcile';
import { adoptVolume, type Adoption } from '../core/adoption.ts';
import { namesOf, usersOf, type Users } from '../core/claim-users.ts';
import { isFirstClaim, recordedVolumes, type Home } from '../core/home.ts';
import { homeKeyOf, keyFor, ownerAt, type Owner } from '../core/keys.ts';
import { isMoving } from '../core/moves.ts';
import { writeReceipt } from '../core/perform.ts';
import type { Reader } from '../core/reader.ts';
import { ownerOf } from './older-copies.ts';
import { describe, homeAt, OWNER_ARGUMENTS, type Sight } from './survey.ts';

export interface Plan {
  home: Home;
  adoption: Adoption;
  users: string[];
}

export function homesIn(cache: Cache): PersistentVolume[] {
  return cache.list(PersistentVolume).filter((volume) => homeKeyOf(volume) !== undefined);
}

/** Throws unless the claim's volume, or the volume of this name, can be the user's home beside these others. */
export async function planAdoption(
  owner: Owner,
  source: Ref | string,
  { reader, lister }: Sight,
  homes = homesIn(reader.cache),
): Promise<Plan> {
  const home = await homeAt(keyFor(owner), reader);
  const adoption = await (typeof source === 'string'
    ? unclaimed(reader, source)
    : behindClaim(reader, source));
  const { volume, claim } = adoption;
  const users = claim ? await usersOf(lister, claim) : { pods: [], workloads: [] };
  const objection =
    objectionTo(adoption, home) ??
    copyProblem(volume, home, reader.cache) ??
    sharingProblem(volume, homes) ??
    (claim && dependentsProblem(claim, users, home));
  if (objection) throw new Error(objection);
  return { home, adoption, users: namesOf(users) };
}

/** Resolves to a line that says what is now so. */
export async function performAdoption(api: Api, { home, adoption }: Plan): Promise<string> {
  const { name } = (await adoptVolume(api, ownerAt(home.key), adoption)).metadata;
  // A controller that has yet to see the record does read the receipt, and so makes no second volume.
  await writeReceipt(api, home, name).catch(unlessConflict);
  return `Volume ${name} is the home of ${describe(ownerAt(home.key))}`;
}

async function behindClaim(reader: Reader, ref: Ref): Promise<Adoption> {
  const claim = await reader.get(PersistentVolumeClaim, ref);
  if (!claim) throw new Error(`Claim ${keyOf(ref)} does not exist`);
  const volume = await reader.get(PersistentVolume, { name: claim.spec?.volumeName ?? '' });
  if (!volume || !pointsAt(volume, claim)) throw new Error(`Claim ${keyOf(ref)} is not bound to a volume`);
  return { volume, claim };
}

async function unclaimed(reader: Reader, name: string): Promise<Adoption> {
  const volume = await reader.get(PersistentVolume, { name });
  if (!volume) throw new Error(`Volume ${name} does not exist`);
  const ref = lastClaimOf(volume);
  const claim = ref && (await reader.get(PersistentVolumeClaim, ref));
  if (claim && pointsAt(volume, claim))
    throw new Error(`Volume ${name} is bound. To take it anyway, pass --claim ${keyOf(claim.metadata)}`);
  return { volume, claim: undefined };
}

/** Why the volume cannot become this home. It may be recorded as that of `giver`. */
export function objectionTo({ volume, claim }: Adoption, home: Home, giver?: string): string | undefined {
  const { name, uid } = volume.metadata;
  const { pool, refusal, key } = home;
  if (refusal?.reason === 'PoolNotFound') return `${refusal.message}. POOL is ${OWNER_ARGUMENTS.pool}`;
  if (refusal && (!pool || refusal.reason === 'InvalidUser')) return refusal.message;
  if (isTerminating(volume) || (volume.status?.phase === 'Released' && isGoing(volume)))
    return `Volume ${name} is being deleted`;
  if (isMoving(volume) || (claim && isMarkedByMove(claim)))
    return `Volume ${name} is part of an unfinished move`;
  // A claim's marks count here, since its volume may be about to be recorded.
  const holder = homeKeyOf(volume) ?? (claim && homeKeyOf(claim));
  if (holder !== undefined && holder !== key && holder !== giver)
    return `Volume ${name} is the home of ${describe(ownerAt(holder))}`;

  const who = describe(ownerAt(key));
  const other = recordedVolumes(home).find(({ metadata }) => metadata.uid !== uid);
  if (other) return `The home of ${who} is volume ${other.metadata.name}. Purge that first, if it is to go`;
  const first = home.claims.find(
    (own) => isFirstClaim(home, own) && own.metadata.uid !== claim?.metadata.uid,
  );
  return (
    first && `Claim ${keyOf(first.metadata)} is getting a new home for ${who}. End what asks for it first`
  );
}

function copyProblem(volume: PersistentVolume, { key }: Home, cache: Cache): string | undefined {
  const owner = ownerOf(volume, cache) ?? key;
  if (owner === key) return undefined;
  return `Volume ${volume.metadata.name} has the files of ${describe(ownerAt(owner))}, from before a move`;
}

function sharingProblem(volume: PersistentVolume, homes: PersistentVolume[]): string | undefined {
  const { name } = volume.metadata;
  const home = homes.find((other) => other.metadata.name !== name && sharesStorage(volume, other));
  return (
    home && `Volume ${name} shares its storage with volume ${home.metadata.name}, which is a user's home`
  );
}

/** A workload or an owner would miss the claim, or make it anew and empty. The user's own Sessions would not. */
function dependentsProblem(
  claim: PersistentVolumeClaim,
  { pods, workloads }: Users,
  { requesters }: Home,
): string | undefined {
  const { ownerReferences } = claim.metadata;
  const owners = [...(ownerReferences ?? []), ...pods.flatMap((pod) => controllerOf(pod) ?? [])].filter(
    ({ uid }) => !requesters.some(({ object }) => object.metadata.uid === uid),
  );
  const dependents = new Set([
    ...workloads.map(({ type, metadata }) => `${type.kind} ${metadata.name}`),
    ...owners.map(({ kind, name }) => `${kind} ${name}`),
    ...(ownerReferences ? [] : [claimantOf(claim) ?? []].flat()),
  ]);
  if (dependents.size === 0) return undefined;
  return `Claim ${keyOf(claim.metadata)} is needed by ${[...dependents].join(', ')}, and would be deleted once the user asks for another`;
}
