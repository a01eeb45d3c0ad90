import { isTerminating, type PersistentVolume } from '@stowage/reconcile';
import { isDeepStrictEqual } from 'node:util';
import { folderOf, isProvisioned } from '../core/storage.ts';
import { isReservedForName, pointsAt } from '../core/volumes.ts';
import { EXIT } from '../copier/contract.ts';
import { hasJobChecked } from './job/steps.ts';
import { exitCodesOf, isReady } from './pod-status.ts';
import type { Journal } from './journal-schema.ts';
import type { MoveState } from './observe.ts';
import { isRetained } from './removal.ts';
import type { Step } from './steps.ts';
import { isReservedFor } from './temporary.ts';

const BOUND_BY_CONTROLLER = 'pv.kubernetes.io/bound-by-controller';

/** A provisioner makes a volume reserved for its claim. One that Kubernetes had to choose was there before. */
function wasProvisioned(volume: PersistentVolume): boolean {
  return isProvisioned(volume) && !(BOUND_BY_CONTROLLER in (volume.metadata.annotations ?? {}));
}

/** The new volume's reclaim policy after the move: its class's or its own, but never weaker than the old volume's. */
export function finalPolicyOf(journal: Journal, volume: PersistentVolume): string {
  if (journal.reclaimPolicy === 'Retain') return 'Retain';
  const own = wasProvisioned(volume)
    ? journal.target.reclaimPolicy
    : volume.spec?.persistentVolumeReclaimPolicy;
  return journal.target.volume?.reclaimPolicy ?? own ?? 'Retain';
}

/** Whether the copier found the new volume free of others' files. `undefined` if nothing shows that it has looked. */
function foundEmpty(state: MoveState): boolean | undefined {
  const { target, newVolume, receiver, copyPods } = state;
  if (copyPods.flatMap(exitCodesOf).includes(EXIT.notEmpty)) return false;
  if (!target || !newVolume || !pointsAt(newVolume, target)) return undefined;
  return (receiver && isReady(receiver)) || hasJobChecked(state) ? true : undefined;
}

/** Stores what only this moment shows: the volume's own policy before it is retained, and what the copier found. */
export function recordNewVolume(state: MoveState): Step | undefined {
  const { journal, newVolume, temporary } = state;
  const known = journal.target.volume;
  if (!newVolume || !(known ?? temporary.some(({ claim }) => pointsAt(newVolume, claim)))) return undefined;
  const { name, uid } = known ?? newVolume.metadata;
  const empty = known?.empty === false ? false : (foundEmpty(state) ?? known?.empty);
  const record = {
    name,
    uid,
    reclaimPolicy: finalPolicyOf(journal, newVolume),
    ...(empty !== undefined && { empty }),
  };
  return isDeepStrictEqual(record, known) ? undefined : { name: 'recordVolume', record };
}

/**
 * After a rollback. Deleting a volume erases its whole folder, so that takes proof that nothing else is in it: it was
 * made for this move, the copier found it empty, and no other volume has the folder. Any other is parked.
 */
export function disposeOfCopy({ journal, newVolume: volume, sharesWith }: MoveState): Step | undefined {
  if (!volume || isTerminating(volume)) return undefined;
  if (isReservedForName(volume, journal.claim)) return { name: 'parkCopy', volume };
  if (!isReservedFor('target', journal, volume) && !isReservedFor('new', journal, volume)) return undefined;
  const { uid, empty } = journal.target.volume ?? {};
  if (
    uid === volume.metadata.uid &&
    empty &&
    wasProvisioned(volume) &&
    isPrivate(volume, journal) &&
    !sharesWith
  )
    return isRetained(volume) ? { name: 'discardCopy', volume } : undefined;
  return { name: 'parkCopy', volume };
}

/** A folder that is not named for this volume or its claim may have got others' files since the copier looked. */
function isPrivate(volume: PersistentVolume, { claim }: Journal): boolean {
  const folder = folderOf(volume);
  return folder === '' || folder.includes(volume.metadata.name) || folder.includes(claim.uid);
}
