import { earlierMovesOf, endedMoveOn, MIGRATED_FROM, type EndedMove, type Reader } from '@stowage/claims';
import { PersistentVolume, type PersistentVolumeClaim } from '@stowage/reconcile';

/** A home's claim may since be another user's. */
export async function endedMoves(reader: Reader): Promise<EndedMove[]> {
  const labels = { matchExpressions: [{ key: MIGRATED_FROM, operator: 'Exists' as const }] };
  const volumes = await reader.list(PersistentVolume, { labels });
  return volumes.flatMap((volume) => endedMoveOn(volume) ?? []).filter(({ journal }) => !journal.home);
}

/** The move that brought the claim to its present volume, if the volume that it came from is still there. */
export function lastMoveOf(claim: PersistentVolumeClaim, moves: readonly EndedMove[]): EndedMove | undefined {
  return earlierMovesOf(claim, moves).find(({ journal }) => journal.newVolume === claim.spec?.volumeName);
}

export const NO_FORMER = 'no move has brought it to its volume, or the volume that it came from is deleted';
