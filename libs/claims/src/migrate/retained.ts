// The volumes that moves have left behind, and how one leads to the next.
import { keyOf, type PersistentVolume, type PersistentVolumeClaim } from '@stowage/reconcile';
import { MIGRATED_FROM } from '../core/keys.ts';
import type { Journal } from './journal-schema.ts';
import { journalOn } from './journal.ts';

/** An old volume, and the journal of the move that has ended. */
export interface EndedMove {
  volume: PersistentVolume;
  journal: Journal & { newVolume: string };
}

export function endedMoveOn(volume: PersistentVolume | undefined): EndedMove | undefined {
  const journal = volume?.metadata.labels?.[MIGRATED_FROM] === undefined ? undefined : journalOn(volume);
  return volume && journal?.phase === 'Done' ? { volume, journal } : undefined;
}

/** A journal of version 1 does not tell. */
export function retainedSince(volume: PersistentVolume): string | undefined {
  return endedMoveOn(volume)?.journal.endedAt ?? volume.status?.lastPhaseTransitionTime;
}

/** The moves that have taken a claim of this name from a volume that is still there, the latest first. */
export function earlierMovesOf(claim: PersistentVolumeClaim, moves: readonly EndedMove[]): EndedMove[] {
  const endOf = ({ volume }: EndedMove): number => Date.parse(retainedSince(volume) ?? '') || 0;
  return moves
    .filter(({ journal }) => keyOf(journal.claim) === keyOf(claim.metadata))
    .sort((a, b) => endOf(b) - endOf(a));
}
