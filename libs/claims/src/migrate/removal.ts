import {
  hasFinalizer,
  isTerminating,
  Job,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  removeFinalizer,
  type Api,
} from '@stowage/reconcile';
import { MOVE_FINALIZER, RETAINED_BY } from '../core/keys.ts';
import { getsNoVolume } from '../core/unbound.ts';
import { pointsAt, retainVolume } from '../core/volumes.ts';
import { hasEnded } from './pod-status.ts';

/** A temporary claim, and its volume. */
export interface TemporaryClaim {
  claim: PersistentVolumeClaim;
  volume?: PersistentVolume;
  /** It is deleted, but a provisioner may be at work for it. */
  awaitsVolume?: boolean;
}

/** One write towards removing what a move has created. */
export type Removal =
  | { name: 'deleteJob'; job: Job }
  | { name: 'deletePod'; pod: Pod; atOnce: boolean }
  | { name: 'retainLeftover'; volume: PersistentVolume }
  | { name: 'deleteClaim' | 'removeFinalizer'; claim: PersistentVolumeClaim };

/** What is to be removed. */
interface Remains {
  jobs?: readonly Job[];
  pods?: readonly Pod[];
  claims?: readonly TemporaryClaim[];
  unreadyNodes?: readonly string[];
}

/** `undefined` if what is left must be waited for. No claim goes while that could erase its volume. */
export function nextRemoval({
  jobs = [],
  pods = [],
  claims = [],
  unreadyNodes = [],
}: Remains): Removal | undefined {
  const job = jobs.find((candidate) => !isTerminating(candidate));
  if (job) return { name: 'deleteJob', job };
  // A Job's pods go with it.
  for (const pod of pods.filter(({ metadata }) => /-(sender|receiver)$/.test(metadata.name))) {
    // Nothing is left to stop, or no kubelet would ever confirm it.
    const atOnce = hasEnded(pod) || unreadyNodes.includes(pod.spec?.nodeName ?? '');
    if (!isTerminating(pod) || (atOnce && pod.metadata.deletionGracePeriodSeconds))
      return { name: 'deletePod', pod, atOnce };
  }
  return claims.map(removalOf).find(Boolean);
}

function removalOf({ claim, volume, awaitsVolume }: TemporaryClaim): Removal | undefined {
  if (volume && pointsAt(volume, claim) && !isRetained(volume)) return { name: 'retainLeftover', volume };
  if (!isTerminating(claim)) return { name: 'deleteClaim', claim };
  return hasFinalizer(claim, MOVE_FINALIZER) && !awaitsVolume
    ? { name: 'removeFinalizer', claim }
    : undefined;
}

export function isRetained({ spec }: PersistentVolume): boolean {
  return spec?.persistentVolumeReclaimPolicy === 'Retain';
}

export async function withVolume(api: Api, claim: PersistentVolumeClaim): Promise<TemporaryClaim> {
  const name = claim.spec?.volumeName ?? '';
  if (name || !isTerminating(claim)) return { claim, volume: await api.get(PersistentVolume, { name }) };
  const isOver = await getsNoVolume(api, claim);
  // Kubernetes binds the volume first, and the claim after it.
  const volume = (await api.list(PersistentVolume)).find((candidate) => pointsAt(candidate, claim));
  return { claim, volume, awaitsVolume: !volume && !isOver };
}

export function performRemoval(api: Api, step: Removal): Promise<unknown> {
  switch (step.name) {
    case 'deleteJob':
      return api.delete(Job, step.job);
    case 'deletePod':
      return api.delete(Pod, step.pod, step.atOnce ? { gracePeriodSeconds: 0 } : {});
    case 'retainLeftover':
      return retainVolume(api, step.volume, { labels: { [RETAINED_BY]: 'Migrate' } });
    case 'deleteClaim':
      return api.delete(PersistentVolumeClaim, step.claim);
    case 'removeFinalizer':
      return removeFinalizer(api, PersistentVolumeClaim, step.claim, MOVE_FINALIZER);
  }
}
