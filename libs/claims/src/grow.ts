import { PersistentVolumeClaim, type Api, type StorageClass } from '@stowage/reconcile';
import { isLarger } from './quantity.ts';

/**
 * How a claim stands to a size.
 * - `enough`: it is at least that large. Larger is fine, so nothing ever shrinks.
 * - `unbound`: it cannot be resized until it is bound.
 * - `growable`: {@link growClaim} would ask for more.
 * - `growing`: it has asked, and the storage has yet to follow.
 * - `fixed`: its class is gone, or does not allow expansion.
 */
export type Growth = 'enough' | 'unbound' | 'growable' | 'growing' | 'fixed';

/** Decides how a claim stands to a size. `storageClass` is the claim's own. */
export function growthOf(
  claim: PersistentVolumeClaim,
  size: string,
  storageClass: StorageClass | undefined,
): Growth {
  const asksEnough = !isLarger(size, claim.spec?.resources?.requests?.['storage']);
  if (claim.status?.phase !== 'Bound') return asksEnough ? 'enough' : 'unbound';
  // Bound does not prove the size: a volume that was reserved for the claim binds whatever its capacity.
  if (!isLarger(size, claim.status.capacity?.['storage'])) return 'enough';
  if (!storageClass?.allowVolumeExpansion) return 'fixed';
  return asksEnough ? 'growing' : 'growable';
}

/** Raises the claim's request to the size. It never lowers it. */
export async function growClaim(
  api: Api,
  claim: PersistentVolumeClaim,
  size: string,
): Promise<PersistentVolumeClaim> {
  if (!isLarger(size, claim.spec?.resources?.requests?.['storage'])) return claim;
  return api.patch(PersistentVolumeClaim, claim, { spec: { resources: { requests: { storage: size } } } });
}
