import { keyOf, PersistentVolumeClaim, stalled, waiting } from '@stowage/reconcile';
import { UserVolumeReceipt } from '../api.ts';
import type { Demand } from '../core/facts.ts';
import { homeKeyOf, keyFor, receiptName, type Owner } from '../core/keys.ts';
import { volumesByOwner } from '../core/observe.ts';
import type { Reader } from '../core/reader.ts';
import type { Session, VDICluster } from './api.ts';
import { observeEntry, verdictOn } from './entry.ts';
import { entryIn, type VolumeMaps } from './map.ts';
import { kvdiClaimName, looksLikeKvdis } from './names.ts';

type Inheritance = Partial<Pick<Demand, 'refusal' | 'inherited'>>;

/** Keeps a user whom kvdi has given a volume from being taken for new, and starting with an empty home. */
export async function inheritanceOf(
  cluster: VDICluster,
  owner: Owner,
  sessions: Session[],
  maps: VolumeMaps,
  reader: Reader,
): Promise<Inheritance> {
  // To read the map is to be woken by each change of it, which known users are spared.
  if (await reader.get(UserVolumeReceipt, { name: receiptName(keyFor(owner)) })) return {};
  const map = await maps.of(cluster, reader);
  const volumeName = entryIn(map, owner.user);
  if (volumeName === undefined) return unmappedClaim(owner, sessions, reader);

  const namedBy = (await maps.ownersByVolume(cluster, map, reader)).get(volumeName) ?? [];
  const unread = maps.outOfReach(reader.cache);
  const verdict = verdictOn(await observeEntry({ owner, volumeName, namedBy, unread }, reader));
  switch (verdict.is) {
    case 'recorded':
    case 'missing':
      return { inherited: volumeName };
    case 'importable':
    case 'unsettled':
      return {
        refusal: waiting('Importing', `Volume ${volumeName} has yet to be imported from the volume map`),
      };
    case 'doubtful':
      return { refusal: stalled('BadMapEntry', verdict.problem) };
    case 'overruled':
      return {};
  }
}

/** kvdi writes an entry late, and loses the map with the VDICluster. Labels prove nothing, so a person decides. */
async function unmappedClaim(owner: Owner, sessions: Session[], reader: Reader): Promise<Inheritance> {
  if (reader.cache.find(volumesByOwner, keyFor(owner)).length > 0) return {};
  const places = sessions.map(({ metadata }) => ({
    namespace: metadata.namespace,
    name: kvdiClaimName(owner),
  }));
  const claim = (await reader.all(PersistentVolumeClaim, places)).find(
    (claim) => looksLikeKvdis(owner, claim) && homeKeyOf(claim) === undefined,
  );
  if (!claim) return {};
  const message =
    `Claim ${keyOf(claim.metadata)} looks like this user's home, but the volume map has no entry for them. ` +
    'Take it over with "stowage-userdata-volumes adopt", or delete it';
  return { refusal: stalled('UnmappedClaim', message) };
}
