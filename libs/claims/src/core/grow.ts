import { PersistentVolumeClaim, type Api, type StorageClass } from '@stowage/reconcile';
import { isFinal } from './driver-errors.ts';
import { bytesOf, isLarger } from './quantity.ts';
import { sizeOf } from './spec.ts';

/**
 * How a claim stands to a size.
 * - `enough`: it is at least that large. Larger is fine, so nothing ever shrinks.
 * - `unbound`: it cannot be resized until it is bound.
 * - `growable`: {@link growClaim} would change its request.
 * - `growing`: it has asked, and the storage has yet to follow. See {@link resizeRefusalOf}.
 * - `fixed`: its class is gone, or does not allow expansion.
 */
export type Growth = 'enough' | 'unbound' | 'growable' | 'growing' | 'fixed';

/** Decides how a claim stands to a size. `storageClass` is the claim's own. */
export function growthOf(
  claim: PersistentVolumeClaim,
  size: string,
  storageClass: StorageClass | undefined,
): Growth {
  if (claim.status?.phase !== 'Bound') return isLarger(size, sizeOf(claim.spec)) ? 'unbound' : 'enough';
  // Bound does not prove the size: a volume that was reserved for the claim binds whatever its capacity.
  if (!isLarger(size, claim.status.capacity?.['storage'])) return 'enough';
  if (!storageClass?.allowVolumeExpansion) return 'fixed';
  return shouldRequest(claim, size) ? 'growable' : 'growing';
}

/** Raises the claim's request to the size. It lowers only a request that the storage has failed to meet. */
export async function growClaim(
  api: Api,
  claim: PersistentVolumeClaim,
  size: string,
): Promise<PersistentVolumeClaim> {
  if (!shouldRequest(claim, size)) return claim;
  return api.patch(PersistentVolumeClaim, claim, { spec: { resources: { requests: { storage: size } } } });
}

/** The driver's reason, if the storage has refused the claim's present request for good. */
export function resizeRefusalOf(claim: PersistentVolumeClaim): string | undefined {
  const { allocatedResourceStatuses, conditions } = claim.status ?? {};
  const stage = allocatedResourceStatuses?.['storage'];
  // external-resizer soon hands a node's refusal back to the kubelet, so that only the condition lasts.
  const onNode = conditions?.some(({ type, message }) => type === 'NodeResizeError' && isFinal(message));
  const refused =
    onNode === true ||
    stage === 'NodeResizeInfeasible' ||
    (stage === 'ControllerResizeInfeasible' && hasTriedRequest(claim));
  return refused
    ? (conditions?.find(({ type }) => type.endsWith('ResizeError'))?.message ?? stage)
    : undefined;
}

function shouldRequest(claim: PersistentVolumeClaim, size: string): boolean {
  const request = sizeOf(claim.spec);
  if (!isLarger(request, size)) return isLarger(size, request);
  const { allocatedResourceStatuses, conditions = [], capacity } = claim.status ?? {};
  const failed =
    allocatedResourceStatuses?.['storage'] === 'ControllerResizeInfeasible' ||
    conditions.some(({ type }) => type === 'ControllerResizeError');
  // Kubernetes lets a request come down only to more than the capacity.
  return failed && hasTriedRequest(claim) && isLarger(size, capacity?.['storage']);
}

/** An earlier request's failure stays in the status until then. A server that cannot lower requests never says so. */
function hasTriedRequest({ spec, status }: PersistentVolumeClaim): boolean {
  return bytesOf(status?.allocatedResources?.['storage']) === bytesOf(sizeOf(spec));
}
