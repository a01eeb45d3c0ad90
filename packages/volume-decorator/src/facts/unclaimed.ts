import {
  classNameOf,
  endedMoveOn,
  HOME_USER,
  homeOwnerOf,
  lastClaimOf,
  MIGRATED_FROM,
  RETAINED_BY,
} from '@stowage/claims';
import { clipped, isTerminating, keyOf, type PersistentVolume } from '@stowage/reconcile';
import { short } from '../decisions/text.ts';
import { storageIn } from './claim.ts';

/** Why a volume that has no claim is still there. */
export const WHY_KEPT = {
  Deleting: 'deleted, and waits for a finalizer.',
  ReclaimFailed: 'its claim is gone, but Kubernetes failed to reclaim it.',
  Reclaiming: 'its claim is gone, and its provisioner has yet to reclaim it.',
  MigratedFrom: 'data as it was before a move, for "undo". Once you trust the copy, "cleanup" deletes it.',
  ParkedHome: "a user's home, which userdata-volumes keeps until they return.",
  Recreated: 'the data of a claim that the policy Recreate replaced.',
  Retained: 'its claim is gone, and its reclaim policy is Retain. "restore" binds it to a claim again.',
  Reserved: 'it waits for a certain claim.',
  Available: 'any claim that fits may bind it.',
};

/** What is said of a volume that has no claim. */
export interface Unclaimed {
  reason: keyof typeof WHY_KEPT;
  /** Another party's words: whose home it is, where its data went, or why reclaiming failed. */
  detail: string | undefined;
  capacityBytes: number | undefined;
  storageClass: string | undefined;
  /** `namespace/name` */
  formerClaim: string | undefined;
  unclaimedSince: string | undefined;
}

/** It goes by the phase, since the claim may be in a namespace that cannot be seen. */
export function asUnclaimed(volume: PersistentVolume): Unclaimed | undefined {
  const { spec, status } = volume;
  if (!['Available', 'Released', 'Failed'].includes(status?.phase ?? '')) return undefined;
  const former = spec?.claimRef?.uid ? lastClaimOf(volume) : undefined;
  const [reason, detail] = whyKept(volume);
  return {
    reason,
    detail: detail && clipped(detail, 1024),
    capacityBytes: storageIn(spec?.capacity),
    storageClass: short(classNameOf(volume)) || undefined,
    formerClaim: former && clipped(keyOf(former), 512),
    unclaimedSince: status?.lastPhaseTransitionTime,
  };
}

function whyKept(volume: PersistentVolume): [reason: Unclaimed['reason'], detail?: string] {
  const { metadata, spec, status } = volume;
  const [labels = {}, home] = [metadata.labels, homeOwnerOf(volume)];
  const released = status?.phase === 'Released';
  if (isTerminating(volume)) return ['Deleting', metadata.finalizers?.join(', ')];
  if (status?.phase === 'Failed') return ['ReclaimFailed', status.message];
  // No mark saves a volume from its reclaim policy.
  if (released && spec?.persistentVolumeReclaimPolicy !== 'Retain') return ['Reclaiming'];
  if (MIGRATED_FROM in labels) return ['MigratedFrom', successorText(volume)];
  if (home) return ['ParkedHome', `user ${home.user}, pool ${home.pool}`];
  if (labels[RETAINED_BY] === 'Recreate') return ['Recreated'];
  if (released) return ['Retained', labels[RETAINED_BY] && `by ${labels[RETAINED_BY]}`];
  const { namespace, name } = spec?.claimRef ?? {};
  return name ? ['Reserved', `for ${keyOf({ namespace, name })}`] : ['Available'];
}

function successorText(volume: PersistentVolume): string | undefined {
  const { home, newVolume } = endedMoveOn(volume)?.journal ?? {};
  return (
    newVolume && `${home ? `home of user ${String(home[HOME_USER])}, ` : ''}moved to volume ${newVolume}`
  );
}
