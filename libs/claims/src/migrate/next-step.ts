import { isTerminating, type PersistentVolume } from '@stowage/reconcile';
import { RETAINED_BY } from '../core/keys.ts';
import { whyCopyFailed } from './copy-state.ts';
import { copy, lock } from './copying.ts';
import { disposeOfCopy, finalPolicyOf, recordNewVolume } from './new-volume.ts';
import type { MoveState } from './observe.ts';
import { closeReturned, isInService, originalIn, rebind } from './rebinding.ts';
import { isRetained, nextRemoval } from './removal.ts';
import { awaitRemoval, blocked, type Step } from './steps.ts';

/** What a move does next. It depends on nothing but the state, so any process can take over after any write. */
export function nextStep(state: MoveState): Step {
  // Each claim that a move deletes releases a volume, and anyone may have changed the policy since the last step.
  return retain(state.volume) ?? stepOfPhase(state);
}

function stepOfPhase(state: MoveState): Step {
  const { journal, volume, newVolume, job, source, temporary } = state;
  const removal = nextRemoval(job ? [job] : [], temporary);
  switch (journal.phase) {
    case 'Copying':
      return (
        rollBack(state) ??
        recordNewVolume(state) ??
        retain(journal.target.volume && newVolume) ??
        lock(state) ??
        copy(state)
      );
    case 'Committed':
      if (!newVolume || isTerminating(newVolume)) return withoutNewVolume(state, journal.newVolume);
      return (
        (isInService(state, newVolume) ? undefined : retain(newVolume)) ??
        removal ??
        // They go only with the last copying pod, so nothing of ours has the volume mounted afterwards.
        awaitRemoval(temporary, state) ??
        rebind(state, newVolume) ??
        settle(state, newVolume)
      );
    case 'Returning':
      return (
        recordNewVolume(state) ??
        removal ??
        // The workload waits for nothing that concerns only the new volume.
        awaitRemoval(
          temporary.filter(({ claim }) => claim === source),
          state,
        ) ??
        rebind(state, volume) ??
        awaitRemoval(temporary, state) ??
        disposeOfCopy(state) ??
        closeReturned(state)
      );
    case 'Done':
      return { name: 'close' };
  }
}

function retain(volume: PersistentVolume | undefined): Step | undefined {
  return volume && !isRetained(volume) ? { name: 'retain', volume } : undefined;
}

function rollBack(state: MoveState): Step | undefined {
  const back = (reason: string, failed: boolean): Step => ({ name: 'rollBack', reason, failed });
  if (state.rollback) return { name: 'rollBack', ...state.rollback };
  if (state.namespaceGone) return back('its namespace is being deleted', false);
  if (state.copyNamespaceGone)
    return back(`someone deleted namespace ${state.journal.copier.namespace}, where the copy runs`, false);
  const reason = whyCopyFailed(state);
  return reason === undefined ? undefined : back(reason, true);
}

function withoutNewVolume(state: MoveState, name: string): Step {
  const reason = `someone deleted the new volume ${name}`;
  // While the original claim stands, no workload has seen the new volume, so the old one is still current.
  if (originalIn(state) ?? state.rollback) return { name: 'rollBack', reason, failed: true };
  return blocked(
    `${reason}. The data from before the move is on volume ${state.volume.metadata.name}: to go back to it, call the move off`,
  );
}

/** The new volume gets its reclaim policy, unless that would now destroy it. */
function settle(state: MoveState, volume: PersistentVolume): Step {
  if (!isInService(state, volume))
    return volume.metadata.labels?.[RETAINED_BY] ? { name: 'close' } : { name: 'retainLeftover', volume };
  const due = volume.spec?.persistentVolumeReclaimPolicy !== finalPolicyOf(state.journal, volume);
  return due ? { name: 'restorePolicy', volume } : { name: 'close' };
}
