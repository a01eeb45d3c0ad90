import { pointsAt } from '@stowage/claims';
import {
  ConflictError,
  defineCommand,
  isTerminating,
  keyOf,
  objectRef,
  PersistentVolume,
  PersistentVolumeClaim,
  printable,
  UsageError,
  type Api,
  type Ref,
} from '@stowage/reconcile';
import { adoptVolume, type Adoption } from '../core/adoption.ts';
import { isFirstClaim, recordedVolumes, type Home } from '../core/home.ts';
import { markedKey, ownerAt } from '../core/marks.ts';
import { claimRefOf } from '../core/observe.ts';
import { writeReceipt } from '../core/perform.ts';
import { checkOwner, describe, liveHome, OWNER_ARGUMENTS } from './survey.ts';

export const adopt = defineCommand({
  description: "make an existing volume a user's home, with the files that are on it",
  args: OWNER_ARGUMENTS,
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
    },
  },
  async run({ pool, user, claim, volume }, { connect, print }) {
    const owner = { pool, user };
    checkOwner(owner);
    if (!claim === !volume) throw new UsageError('Pass either --claim or --volume');
    const cluster = await connect();
    const { api } = cluster;
    const { home } = await liveHome(owner, cluster);
    const adoption = await (claim ? behindClaim(api, claim) : unclaimed(api, volume ?? ''));
    const objection = objectionTo(adoption, home);
    if (objection) throw new Error(objection);

    const { name } = (await adoptVolume(api, owner, adoption)).metadata;
    // A controller that has yet to see the record does read the receipt, and so makes no second volume.
    await writeReceipt(api, home, name).catch((error: unknown) => {
      if (!(error instanceof ConflictError)) throw error;
    });
    print(printable(`Volume ${name} is the home of ${describe(owner)}.`));
  },
});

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
  const ref = claimRefOf(volume);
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
  // A claim's marks count here, since its volume may be about to be recorded.
  const holder = markedKey(volume) ?? (claim && markedKey(claim));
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
