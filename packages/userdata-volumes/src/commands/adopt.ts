import { isMarkedByMove, lastClaimOf, pointsAt, sharesStorage } from '@stowage/claims';
import {
  claimantOf,
  ConflictError,
  controllerOf,
  defineCommand,
  isTerminating,
  keyOf,
  objectRef,
  PersistentVolume,
  PersistentVolumeClaim,
  printable,
  UsageError,
  type Api,
  type Connection,
  type Ref,
} from '@stowage/reconcile';
import { UserVolumePool } from '../api.ts';
import { adoptVolume, type Adoption } from '../core/adoption.ts';
import { namesOf, usersOf, type Users } from '../core/claim-users.ts';
import { isFirstClaim, recordedVolumes, type Home } from '../core/home.ts';
import { homeKeyOf, ownerAt, type Owner } from '../core/keys.ts';
import { isMoving } from '../core/moves.ts';
import { writeReceipt } from '../core/perform.ts';
import { checkOwner, describe, liveHome, OWNER_ARGUMENTS } from './survey.ts';

export const adopt = defineCommand({
  description: "make an existing volume a user's home, with the files that are on it",
  args: OWNER_ARGUMENTS,
  completes: { pool: UserVolumePool },
  examples: { "Make a claim's volume a user's home": 'homes student-7 --claim jupyterhub/claim-student-7' },
  flags: {
    claim: {
      description: 'the claim whose volume it is',
      placeholder: 'namespace/name',
      default: undefined as Ref | undefined,
      parse: objectRef,
    },
    volume: {
      description: 'in place of --claim, a volume that no claim holds',
      placeholder: 'name',
      default: undefined as string | undefined,
      completes: PersistentVolume,
    },
    yes: { description: 'do not ask before taking a claim', short: 'y', default: false },
    dryRun: { description: 'check and show, but change nothing', default: false },
  },
  async run({ pool, user, claim, volume, yes, dryRun }, { connect, confirm, print }) {
    const owner = { pool, user };
    checkOwner(owner);
    if (!claim === !volume) throw new UsageError('Pass either --claim or --volume');
    const cluster = await connect();
    const { api } = cluster;
    let plan = await planFor(owner, claim ?? volume ?? '', cluster);
    const { name } = plan.adoption.volume.metadata;
    if (claim) {
      const users = plan.users.join(', ') || 'no pod';
      print(
        printable(`Claim ${keyOf(claim)} is used by ${users}. It is deleted once the user asks for another.`),
      );
    }
    if (dryRun) {
      await adoptVolume(api.dryRun, owner, plan.adoption);
      print(printable(`Volume ${name} would be the home of ${describe(owner)}.`));
      return;
    }
    if (claim && !yes) {
      await confirm(`Give volume ${name}, and all its files, to ${describe(owner)}?`);
      plan = await planFor(owner, claim, cluster);
      if (plan.adoption.volume.metadata.name !== name)
        throw new Error(`Claim ${keyOf(claim)} has just changed`);
    }

    await adoptVolume(api, owner, plan.adoption);
    // A controller that has yet to see the record does read the receipt, and so makes no second volume.
    await writeReceipt(api, plan.home, name).catch((error: unknown) => {
      if (!(error instanceof ConflictError)) throw error;
    });
    print(printable(`Volume ${name} is the home of ${describe(owner)}.`));
  },
});

interface Plan {
  home: Home;
  adoption: Adoption;
  users: string[];
}

/** Throws unless the claim's volume, or the volume of this name, can be the user's home. */
async function planFor(owner: Owner, source: Ref | string, cluster: Connection): Promise<Plan> {
  const { api } = cluster;
  const { home, reader } = await liveHome(owner, cluster);
  const adoption = await (typeof source === 'string' ? unclaimed(api, source) : behindClaim(api, source));
  const { volume, claim } = adoption;
  const users = claim ? await usersOf(api, claim) : { pods: [], workloads: [] };
  const objection =
    objectionTo(adoption, home) ??
    sharingProblem(volume, reader.cache.list(PersistentVolume)) ??
    (claim && dependentsProblem(claim, users, home));
  if (objection) throw new Error(objection);
  return { home, adoption, users: namesOf(users) };
}

async function behindClaim(api: Api, ref: Ref): Promise<Adoption> {
  const claim = await api.get(PersistentVolumeClaim, ref);
  if (!claim) throw new Error(`Claim ${keyOf(ref)} does not exist`);
  const volume = await api.get(PersistentVolume, { name: claim.spec?.volumeName ?? '' });
  if (!volume || !pointsAt(volume, claim)) throw new Error(`Claim ${keyOf(ref)} is not bound to a volume`);
  return { volume, claim };
}

async function unclaimed(api: Api, name: string): Promise<Adoption> {
  const volume = await api.get(PersistentVolume, { name });
  if (!volume) throw new Error(`Volume ${name} does not exist`);
  const ref = lastClaimOf(volume);
  const claim = ref && (await api.get(PersistentVolumeClaim, ref));
  if (claim && pointsAt(volume, claim))
    throw new Error(`Volume ${name} is bound. To take it anyway, pass --claim ${keyOf(claim.metadata)}`);
  return { volume, claim: undefined };
}

function objectionTo({ volume, claim }: Adoption, home: Home): string | undefined {
  const { name, uid } = volume.metadata;
  const { pool, refusal, key } = home;
  if (refusal?.reason === 'PoolNotFound') return `${refusal.message}. POOL is ${OWNER_ARGUMENTS.pool}`;
  if (refusal && (!pool || refusal.reason === 'InvalidUser')) return refusal.message;
  if (isTerminating(volume)) return `Volume ${name} is being deleted`;
  if (isMoving(volume) || (claim && isMarkedByMove(claim)))
    return `Volume ${name} is part of an unfinished move`;
  // A claim's marks count here, since its volume may be about to be recorded.
  const holder = homeKeyOf(volume) ?? (claim && homeKeyOf(claim));
  if (holder !== undefined && holder !== key)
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

function sharingProblem(volume: PersistentVolume, all: PersistentVolume[]): string | undefined {
  const { name } = volume.metadata;
  const home = all.find(
    (other) => other.metadata.name !== name && homeKeyOf(other) && sharesStorage(volume, other),
  );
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
