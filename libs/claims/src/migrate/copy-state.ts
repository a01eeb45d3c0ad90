import { durationText, isTerminating } from '@stowage/reconcile';
import { isFinal } from '../core/driver-errors.ts';
import { sizeOf } from '../core/spec.ts';
import { SELECTED_NODE } from '../core/unbound.ts';
import { isParked, pointsAt } from '../core/volumes.ts';
import { fills } from './job/manifest.ts';
import { isLive, type Journal } from './journal-schema.ts';
import { isLocked, isUnbound, originalIn } from './lock.ts';
import type { MoveState } from './observe.ts';
import { meet, reachOfVolume } from './placement/topology.ts';
import { isReservedFor } from './temporary.ts';

/**
 * Why the copy can no longer be trusted, or can no longer succeed. That someone has deleted the old volume is no such
 * reason: it stays until the move ends, and then the copy is all that is left.
 */
export function whyCopyFailed(state: MoveState): string | undefined {
  const { volume, journal, source, target, newVolume, sharesWith, provisioningFailure } = state;
  const isOurs = [journal.claim.uid, source?.metadata.uid].includes(volume.spec?.claimRef?.uid ?? '');
  if (!isOurs && !((isLive(journal) || journal.home) && isParked(volume))) return whyOldVolumeWasTaken(state);
  if ([source, target, newVolume].some((part) => part && isTerminating(part)))
    return 'someone deleted a temporary claim or the new volume';
  if (journal.undoes) return undefined;
  if (wasNewVolumeTaken(state)) return 'the new volume was taken from the move';
  if (provisioningFailure && isFinal(provisioningFailure))
    return `the driver refuses the new volume: ${provisioningFailure}`;
  if (sharesWith) return `the new volume and volume ${sharesWith} are one folder`;
  return whyOutOfPlace(state) ?? whyNotProvisioned(state);
}

/** Until the lock the claim is its owner's to delete or change, and the move gives way. */
export function whyOvertaken(state: MoveState): string | undefined {
  if (wasDeletedByOwner(state)) return 'someone deleted the claim';
  const [now, then] = [originalIn(state)?.spec, state.journal.claim.spec];
  const isSame =
    sizeOf(now) === sizeOf(then) && now?.volumeAttributesClassName === then.volumeAttributesClassName;
  return now && !isSame ? "someone changed the claim's spec" : undefined;
}

/** A restored volume points at no UID, and its claim is yet to come back. */
export function wasDeletedByOwner(state: MoveState): boolean {
  return state.journal.version > 1 && !state.journal.locked && isLocked(state) && !isUnbound(state);
}

/** A class that binds at once makes its volume wherever it likes. */
function whyOutOfPlace({ journal, volume, newVolume, nodes }: MoveState): string | undefined {
  if (!newVolume || !nodes) return undefined;
  const [wanted, made] = [journal.target.placement?.reach, reachOfVolume(newVolume)];
  if (made && !meet(nodes, wanted, made))
    return 'the new volume was made where the workload is not to run. Choose a class that waits for its first consumer';
  return journal.copier.pods || meet(nodes, reachOfVolume(volume), wanted, made)
    ? undefined
    : 'no node reaches both the old volume and the new one';
}

function whyOldVolumeWasTaken({ journal, volume }: MoveState): string {
  if (isReservedFor('source', journal, volume))
    return 'the temporary claim of the old volume was deleted or restored';
  return volume.spec?.claimRef?.name === journal.claim.name
    ? 'the claim was restored from a backup, or made anew'
    : `volume ${volume.metadata.name} was taken from the move`;
}

function wasNewVolumeTaken({ journal, target, newVolume, job }: MoveState): boolean {
  if (target?.status?.phase === 'Lost' || (job && !(target && fills(job, target)))) return true;
  if (!journal.target.volume) return false;
  return !newVolume || !(isReservedFor('new', journal, newVolume) || (target && pointsAt(newVolume, target)));
}

function whyNotProvisioned({ journal, provisioning, target, job, now }: MoveState): string | undefined {
  const claim = provisioning ?? target;
  if (!claim || job || journal.target.volume) return undefined;
  if (isTerminating(claim)) return 'someone deleted a temporary claim';
  if (claim.spec?.volumeName) return undefined;
  // That is how a provisioner asks for another node.
  const node = journal.target.provisioning?.node;
  if (node && !claim.metadata.annotations?.[SELECTED_NODE])
    return `the provisioner has no room for node ${node}`;
  return isOverdue(journal, claim.metadata.creationTimestamp, now) ? missedDeadline(journal) : undefined;
}

export function isOverdue({ copier }: Journal, since: string, now: number): boolean {
  return now - Date.parse(since) > copier.deadlineSeconds * 1000;
}

export function missedDeadline({ copier, note }: Journal): string {
  return `the copy did not finish within ${durationText(copier.deadlineSeconds)}${note ? ` (${note.text})` : ''}`;
}
