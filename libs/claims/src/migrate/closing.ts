import { keyOf, type Patch, type PersistentVolume } from '@stowage/reconcile';
import { JOURNAL, MIGRATED_FROM, MIGRATING, MOVE_FINALIZER, RETAINED_BY } from '../core/keys.ts';
import { lastClaimOf, parkedAfter } from '../core/volumes.ts';
import type { MoveState } from './observe.ts';
import { isInService } from './rebinding.ts';
import { isReservedFor } from './temporary.ts';

/** The old volume's last write. */
export function closing(state: MoveState): Patch<PersistentVolume> {
  const { volume, journal } = state;
  const formerRecord = Object.fromEntries(Object.keys(journal.home ?? {}).map((key) => [key, null]));
  const marks = (
    labels: Record<string, string>,
    text: string | null,
  ): Patch<PersistentVolume['metadata']> => ({
    labels: { ...labels, [MIGRATING]: null },
    annotations: { [JOURNAL]: text, ...(text && formerRecord) },
    finalizers: volume.metadata.finalizers?.filter((finalizer) => finalizer !== MOVE_FINALIZER),
  });
  const last = lastClaimOf(volume);
  const isOurs = isReservedFor('source', journal, volume) || (last && keyOf(last) === keyOf(journal.claim));
  const spec = isOurs ? parkedAfter(journal.claim) : undefined;
  if (journal.phase !== 'Returning') {
    const done = JSON.stringify({
      ...journal,
      phase: 'Done',
      managers: undefined,
      writers: undefined,
      note: undefined,
      endedAt: new Date(state.now).toISOString(),
    });
    return { metadata: marks({ [MIGRATED_FROM]: 'true' }, done), spec };
  }
  if (!isInService(state, volume))
    return { metadata: marks(journal.home ? {} : { [RETAINED_BY]: 'Migrate' }, null), spec };
  return { metadata: marks({}, null), spec: { persistentVolumeReclaimPolicy: journal.reclaimPolicy } };
}
