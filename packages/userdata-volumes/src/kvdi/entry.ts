// Whether to believe an entry of the map. kvdi leaves idle volumes free for any claim, so not all are true.
import { isBeingErased, isParked, lastClaimOf, pointsAt } from '@stowage/claims';
import {
  indexBy,
  isTerminating,
  keyOf,
  PersistentVolume,
  PersistentVolumeClaim,
  type Ref,
} from '@stowage/reconcile';
import type { Adoption } from '../core/adoption.ts';
import { recordedVolumes } from '../core/home.ts';
import { homeKeyOf, keyFor, type Owner } from '../core/keys.ts';
import { successorOf } from '../core/moves.ts';
import { observeRecords } from '../core/observe.ts';
import type { Reader } from '../core/reader.ts';
import type { VDICluster } from './api.ts';
import { hashedClaimName, kvdiClaimName, looksLikeKvdis } from './names.ts';

const claimsByVolume = indexBy(PersistentVolumeClaim, ({ spec }) => spec?.volumeName);

/** An entry, and what the cluster shows of it. */
export interface Entry {
  owner: Owner;
  volumeName: string;
  /** All whose entries name the volume, the owner included. */
  namedBy: Owner[];
  /** Another cluster, whose map could not be asked. */
  unread: VDICluster | undefined;
  volume: PersistentVolume | undefined;
  /** The claim that the volume points at, or that is bound to it and has just had its reference erased. */
  claim: PersistentVolumeClaim | undefined;
  /** The volumes that are already recorded as the owner's. */
  recorded: PersistentVolume[];
}

/**
 * - `recorded`: the volume's own record agrees.
 * - `missing`: there is no such volume, or the home has been moved from it.
 * - `unsettled`: Kubernetes is about to change what we would see.
 * - `overruled`: the user's home is another volume.
 * - `doubtful`: the volume may hold someone else's files.
 */
export type Verdict =
  | { is: 'recorded' | 'missing' | 'unsettled' }
  | { is: 'importable'; adoption: Adoption }
  | { is: 'overruled' | 'doubtful'; problem: string; toPark: PersistentVolume | undefined };

export async function observeEntry(
  known: Pick<Entry, 'owner' | 'volumeName' | 'namedBy' | 'unread'>,
  reader: Reader,
): Promise<Entry> {
  const key = keyFor(known.owner);
  const recorded = recordedVolumes({ key, ...(await observeRecords(key, reader)) });
  const volume = await reader.get(PersistentVolume, { name: known.volumeName });
  const claim = volume?.spec?.claimRef
    ? await reader.get(PersistentVolumeClaim, lastClaimOf(volume))
    : reader.cache.find(claimsByVolume, known.volumeName).find(({ status }) => status?.phase === 'Bound');
  return { ...known, volume, claim, recorded };
}

export function verdictOn(entry: Entry): Verdict {
  const { owner, volumeName, volume, claim, recorded } = entry;
  if (!volume || successorOf(volume, keyFor(owner))) return { is: 'missing' };
  if (homeKeyOf(volume) === keyFor(owner)) return { is: 'recorded' };

  const holder = claim && pointsAt(volume, claim) ? claim : undefined;
  // A purge may have removed the entry since the map was read.
  const isDeleted = isTerminating(volume) || isBeingErased(volume);
  // The binder restores an erased reference, and parking the volume first would take it from its claim.
  const { name = claim?.metadata.name, uid } = volume.spec?.claimRef ?? {};
  const unsettled = isDeleted || (claim !== undefined && claim.metadata.name === name && !uid);
  // It is somebody's home, whoever that is. One that a stranger has or had is not ours to take.
  const isAnothers = holder ?? homeKeyOf(volume) ?? foreignClaimOf(volume, owner);
  const toPark = unsettled || isAnothers || isParked(volume) ? undefined : volume;

  const subject = `The volume map gives ${owner.user} the volume ${volumeName}`;
  const [home] = recorded;
  if (home)
    return { is: 'overruled', problem: `${subject}, but their home is ${home.metadata.name}`, toPark };
  const doubt = doubtAbout(volume, holder, entry);
  if (doubt) return { is: 'doubtful', problem: `${subject}, which ${doubt}. It is not imported`, toPark };
  return unsettled ? { is: 'unsettled' } : { is: 'importable', adoption: { volume, claim: holder } };
}

function doubtAbout(
  volume: PersistentVolume,
  holder: PersistentVolumeClaim | undefined,
  { owner, namedBy, unread }: Entry,
): string | undefined {
  const record = homeKeyOf(volume);
  if (record !== undefined) return `is recorded as the home of ${record}`;
  const rival = namedBy.find((other) => keyFor(other) !== keyFor(owner));
  if (rival) return `is also given to ${keyFor(rival)}`;
  if (unread)
    return `may also be in the volume map of VDICluster ${unread.metadata.name}, which is out of reach`;
  if (holder) {
    const own = looksLikeKvdis(owner, holder) || homeKeyOf(holder) === keyFor(owner);
    return own ? undefined : `is bound to a foreign claim, ${keyOf(holder.metadata)}`;
  }
  const foreign = foreignClaimOf(volume, owner);
  return foreign && `was last reserved for a foreign claim, ${keyOf(foreign)}`;
}

function foreignClaimOf(volume: PersistentVolume, owner: Owner): Ref | undefined {
  const last = lastClaimOf(volume);
  return last && ![kvdiClaimName(owner), hashedClaimName(owner)].includes(last.name) ? last : undefined;
}
