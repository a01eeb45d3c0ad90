import {
  hasFinalizer,
  isTerminating,
  Job,
  PersistentVolume,
  PersistentVolumeClaim,
  removeFinalizer,
  type Api,
} from '@stowage/reconcile';
import { pointsAt, RETAINED_BY, retainVolume } from '../volumes.ts';
import { HOLD } from './journal.ts';

const ASKED_OF = 'volume.kubernetes.io/storage-provisioner';
/** No API calls a provisioner off. A volume that it makes for a deleted claim is reclaimed, with all in its folder. */
const PROVISIONING_MS = 15_000;

/** A temporary claim, and the volume that it names. */
export interface TemporaryClaim {
  claim: PersistentVolumeClaim;
  volume?: PersistentVolume;
}

/** One write towards removing a move's Job and temporary claims. */
export type Removal =
  | { name: 'deleteJob'; job: Job }
  | { name: 'spareVolume'; volume: PersistentVolume }
  | { name: 'deleteClaim' | 'removeFinalizer'; claim: PersistentVolumeClaim };

/** `undefined` if what is left must be waited for. No claim goes while that could erase its volume. */
export function nextRemoval(
  jobs: readonly Job[],
  claims: readonly TemporaryClaim[],
  now: number,
): Removal | undefined {
  const job = jobs.find((candidate) => !isTerminating(candidate));
  if (job) return { name: 'deleteJob', job };
  return claims.map((claim) => removalOf(claim, now)).find(Boolean);
}

function removalOf({ claim, volume }: TemporaryClaim, now: number): Removal | undefined {
  if (volume && pointsAt(volume, claim) && !isRetained(volume)) return { name: 'spareVolume', volume };
  const { annotations, creationTimestamp } = claim.metadata;
  const young = Math.abs(now - Date.parse(creationTimestamp)) < PROVISIONING_MS;
  if (!claim.spec?.volumeName && annotations?.[ASKED_OF] && young) return undefined;
  if (!isTerminating(claim)) return { name: 'deleteClaim', claim };
  return hasFinalizer(claim, HOLD) ? { name: 'removeFinalizer', claim } : undefined;
}

export function isRetained({ spec }: PersistentVolume): boolean {
  return spec?.persistentVolumeReclaimPolicy === 'Retain';
}

export async function withVolume(api: Api, claim: PersistentVolumeClaim): Promise<TemporaryClaim> {
  return { claim, volume: await api.get(PersistentVolume, { name: claim.spec?.volumeName ?? '' }) };
}

export function performRemoval(api: Api, step: Removal): Promise<unknown> {
  switch (step.name) {
    case 'deleteJob':
      return api.delete(Job, step.job);
    case 'spareVolume':
      return retainVolume(api, step.volume, { labels: { [RETAINED_BY]: 'Migrate' } });
    case 'deleteClaim':
      return api.delete(PersistentVolumeClaim, step.claim);
    case 'removeFinalizer':
      return removeFinalizer(api, PersistentVolumeClaim, step.claim, HOLD);
  }
}
