// What every plan begins with.
import { ConflictError, PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { MIGRATING } from '../core/keys.ts';
import type { Reader } from '../core/listing.ts';
import { managersOf } from '../core/managers.ts';
import { classNameOf, specOf, type ClaimSpec } from '../core/spec.ts';
import { isParked, pointsAt } from '../core/volumes.ts';
import type { Refusal } from './checks/refusal.ts';
import { DEFAULT_COPY_IMAGE, DEFAULT_DEADLINE_SECONDS, type Copier } from './copier.ts';
import { isStandIn } from './home.ts';
import type { Journal } from './journal-schema.ts';
import type { Destination } from './placement/place.ts';
import { keptMetadataOf } from './successor.ts';

export interface MoveRequest extends Pick<Journal, 'owner' | 'companions' | 'home'> {
  claim: PersistentVolumeClaim;
  /** Without a class, or one of attributes, the claim keeps its own. */
  spec: ClaimSpec;
  /** Where the new volume is asked for otherwise than `spec` says. */
  volumeSpec?: ClaimSpec;
  /** For the new claim, beyond those that it inherits. */
  annotations?: Record<string, string>;
  destination?: Destination;
  copier: Copier;
  /** Why the copy is not to begin before the lock, even if it could. */
  whyOffline?: string;
  bytesPerSecond?: number;
}

/** The claim as the server has it, and its volume. It throws if either has changed since the claim was read. */
export async function boundVolumeOf(
  reader: Reader,
  given: PersistentVolumeClaim,
): Promise<{ claim: PersistentVolumeClaim; volume: PersistentVolume } | { refusal: Refusal }> {
  // The volume first: once a move has ended, the old one points at the old claim's UID again.
  const volume = await reader.get(PersistentVolume, { name: given.spec?.volumeName ?? '' });
  const isClaimless = volume !== undefined && isStandIn(given, volume) && isParked(volume);
  // A cache keeps no `managedFields`.
  const claim = isClaimless ? given : await reader.get(PersistentVolumeClaim, given.metadata);
  if (
    claim?.metadata.resourceVersion !== given.metadata.resourceVersion ||
    volume?.metadata.labels?.[MIGRATING]
  )
    throw new ConflictError(`Claim ${given.metadata.name} has changed since it was read`);
  return volume && (isClaimless || (claim.status?.phase === 'Bound' && pointsAt(volume, claim)))
    ? { claim, volume }
    : {
        refusal: {
          text: 'it is not bound to a volume, so there is nothing to copy. Delete it to get a new one',
        },
      };
}

/** The journal, but for where and how the copy is made. */
export function draftFor(request: MoveRequest, volume: PersistentVolume): Journal {
  const { claim, annotations, copier, owner, companions, home } = request;
  const { namespace = '', name, uid } = claim.metadata;
  const attributes = request.spec.volumeAttributesClassName ?? claim.spec?.volumeAttributesClassName;
  const spec = {
    ...request.spec,
    storageClassName: request.spec.storageClassName ?? classNameOf(claim),
    volumeAttributesClassName: attributes === '' ? undefined : attributes,
  };
  const volumeSpec = request.volumeSpec && { ...spec, ...request.volumeSpec };
  const { image = DEFAULT_COPY_IMAGE, deadlineSeconds = DEFAULT_DEADLINE_SECONDS } = copier;
  return {
    version: 2,
    phase: 'Copying',
    claim: { namespace, name, uid, ...keptMetadataOf(claim), spec: specOf(claim) },
    reclaimPolicy: volume.spec?.persistentVolumeReclaimPolicy ?? 'Retain',
    managers: managersOf(claim),
    target: { spec, annotations, volumeSpec, reclaimPolicy: 'Retain' },
    copier: {
      namespace: copier.namespace,
      image,
      deadlineSeconds: Math.ceil(deadlineSeconds),
      dropAttributes: copier.dropAttributes?.slice(),
      tolerations: copier.tolerations?.slice(),
      resources: copier.resources,
      pullSecrets: copier.pullSecrets?.slice(),
    },
    owner,
    companions: companions?.length ? companions : undefined,
    home,
    locked: isStandIn(claim, volume) || undefined,
  };
}
