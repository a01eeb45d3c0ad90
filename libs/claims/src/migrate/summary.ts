import { hasFinalizer, type KubeObject, type PersistentVolume, type Ref } from '@stowage/reconcile';
import { MIGRATING, MOVE_FINALIZER } from '../core/keys.ts';
import { progressOfMove } from './advance.ts';
import type { Journal } from './journal-schema.ts';
import { journalOn } from './journal.ts';
import { movedUidOf } from './temporary.ts';

/** An open move, for those who only watch it. */
export interface MoveSummary {
  /** The claim as it was when the move began. */
  claim: Required<Ref> & { uid: string };
  phase: Journal['phase'];
  oldVolume: string;
  message: string;
  /** A person may have to act. */
  blocked: boolean;
  deadlineSeconds: number;
}

/** The move whose journal is open on this volume. */
export function moveSummaryOf(volume: PersistentVolume): MoveSummary | undefined {
  const journal = volume.metadata.labels?.[MIGRATING] === undefined ? undefined : journalOn(volume);
  if (!journal) return undefined;
  const { namespace, name, uid } = journal.claim;
  return {
    claim: { namespace, name, uid },
    phase: journal.phase,
    oldVolume: volume.metadata.name,
    message: progressOfMove(journal),
    blocked: journal.note?.blocked ?? false,
    deadlineSeconds: journal.copier.deadlineSeconds,
  };
}

/** Whether a move has locked or made the claim. Only its journal tells whether it is still open. */
export function isMarkedByMove(claim: KubeObject): boolean {
  return hasFinalizer(claim, MOVE_FINALIZER) || movedUidOf(claim.metadata.name) !== undefined;
}
