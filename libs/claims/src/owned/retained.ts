import {
  indexBy,
  isTerminating,
  keyOf,
  PersistentVolume,
  PersistentVolumeClaim,
  view,
  type Cache,
  type Context,
  type Manifest,
  type Ref,
} from '@stowage/reconcile';
import { MIGRATED_FROM, RETAINED_BY } from '../core/keys.ts';
import { isParked, lastClaimOf, parkVolume, reservedFor } from '../core/volumes.ts';
import { cachedMove, journalOn, MovingVolumes } from '../migrate/journal.ts';

/** Twice the claims that a Nuxeo's node set can have. */
export const DEFAULT_MAX_RETAINED_VOLUMES = 10;

/** The volumes that `Recreate` and moves have left behind. A selector cannot say "or", so it takes two views. */
export const RetainedVolumes = [
  { key: RETAINED_BY, operator: 'In' as const, values: ['Recreate', 'Migrate'] },
  { key: MIGRATED_FROM, operator: 'Exists' as const },
].map((expression) => view(PersistentVolume, { labels: { matchExpressions: [expression] } }));

// One whose policy someone has set back to `Delete` is on its way out.
const byFormerClaim = RetainedVolumes.map((volumes) =>
  indexBy(volumes, (volume) => {
    const isKept = volume.spec?.persistentVolumeReclaimPolicy === 'Retain' && !isTerminating(volume);
    const claim = isKept ? lastClaimOf(volume) : undefined;
    return claim && [claim.namespace, keyOf(claim)];
  }),
);
const movingByNamespace = indexBy(MovingVolumes, (volume) => journalOn(volume)?.claim.namespace);

/** The volumes that are retained from claims of this name. One may still be its claim's. */
export function retainedFrom(cache: Cache, claim: Ref): PersistentVolume[] {
  return byFormerClaim.flatMap((index) => cache.find(index, keyOf(claim)));
}

/** Why the claim's volume may not be retained too. No quota counts a volume without a claim, so we must. */
export function whyNotRetain(
  cache: Cache,
  claim: Pick<Manifest<PersistentVolumeClaim>, 'metadata' | 'spec'>,
  limit: number,
): string | undefined {
  const { namespace = '' } = claim.metadata;
  const volumes = [...byFormerClaim, movingByNamespace].flatMap((index) => cache.find(index, namespace));
  const others = new Set(volumes.map(({ metadata }) => metadata.name));
  others.delete(claim.spec?.volumeName ?? '');
  if (others.size < limit) return undefined;
  return `namespace ${namespace} has ${others.size} retained volumes, and the limit is ${limit}. An administrator must delete one that is no longer needed`;
}

/**
 * Parks the volumes that are retained under a name: a restore drops the UID from a `claimRef`, and the next claim of
 * that name would then get the old data. A claim that asks for one of them by `volumeName` gets it back.
 */
export async function reserveRetained(
  { api, cache }: Pick<Context, 'api' | 'cache'>,
  ref: Ref,
): Promise<void> {
  for (const volume of retainedFrom(cache, ref)) {
    const { name } = volume.metadata;
    const isAskedFor = cache.get(PersistentVolumeClaim, ref)?.spec?.volumeName === name;
    if (volume.status?.phase === 'Bound' || (isParked(volume) && !isAskedFor) || cachedMove(cache, ref))
      continue;
    const claim = await api.get(PersistentVolumeClaim, ref);
    if (claim?.spec?.volumeName !== name) await parkVolume(api, volume);
    // Its labels stay, or a tenant could take volumes out of the count this way.
    else await api.patch(PersistentVolume, volume, { spec: reservedFor(claim.metadata) });
  }
}
