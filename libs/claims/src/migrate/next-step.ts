import { isTerminating, type PersistentVolume } from '@stowage/reconcile';
import { MIGRATED_FROM, RETAINED_BY } from '../core/keys.ts';
import { isReservedForName } from '../core/volumes.ts';
import { awaitsCompanions, stageAt, type Stage } from './companions.ts';
import { whyCopyFailed, whyOvertaken } from './copy-state.ts';
import { recordHome, settleHome } from './home.ts';
import { copyByJob } from './job/steps.ts';
import { originalIn } from './lock.ts';
import { copyByPods } from './pods/steps.ts';
import { disposeOfCopy, finalPolicyOf, recordNewVolume } from './new-volume.ts';
import type { MoveState } from './observe.ts';
import { closeReturned, isInService, rebind } from './rebinding.ts';
import { isRetained, nextRemoval } from './removal.ts';
import { awaitRemoval, blocked, failure, wait, type Step } from './steps.ts';
import { returnToFormer } from './undo/steps.ts';

/** What a move does next. It depends on nothing but the state, so any process can take over after any write. */
export function nextStep(state: MoveState): Step {
  const step = ownStep(state);
  return awaitsCompanions(state, step) ? wait() : step;
}

/** How far the move is, for its companions. */
export function stageOf(state: MoveState): Stage {
  return stageAt(state, ownStep(state));
}

function ownStep(state: MoveState): Step {
  // Each claim that a move deletes releases a volume, and anyone may have changed the policy since the last step.
  return retain(state.volume) ?? stepOfPhase(state);
}

function stepOfPhase(state: MoveState): Step {
  const { journal, volume, newVolume, job, copyPods, source, temporary, unreadyNodes } = state;
  const removal = nextRemoval({ jobs: job && [job], pods: copyPods, claims: temporary, unreadyNodes });
  switch (journal.phase) {
    case 'Copying':
      if (journal.undoes) return rollBack(state) ?? returnToFormer(state);
      return (
        rollBack(state) ??
        recordNewVolume(state) ??
        retain(journal.target.volume && newVolume) ??
        (journal.copier.pods ? copyByPods(state) : copyByJob(state))
      );
    case 'Committed':
      if (!newVolume || isTerminating(newVolume)) return withoutNewVolume(state, journal.newVolume);
      return (
        followClaim(state, newVolume) ??
        (isInService(state, newVolume) ? undefined : retain(newVolume)) ??
        recordHome(state, newVolume) ??
        removal ??
        // They go only with the last copying pod, so nothing of ours has the volume mounted afterwards.
        awaitRemoval(temporary, state) ??
        rebind(state, newVolume) ??
        (journal.home ? settleHome : settle)(state, newVolume)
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
  const back = (reason: string): Step => ({ name: 'rollBack', reason, failed: false });
  if (state.intent.rollback) return { name: 'rollBack', ...state.intent.rollback };
  if (state.namespaceGone) return back('its namespace is being deleted');
  if (state.copyNamespaceGone)
    return back(`someone deleted namespace ${state.journal.copier.namespace}, where the copy runs`);
  const overtaken = whyOvertaken(state);
  if (overtaken) return back(overtaken);
  const reason = whyCopyFailed(state);
  return reason === undefined ? undefined : failure(reason);
}

/** Another party's claim may have the old volume only for as long as no workload can have seen the new one. */
function followClaim(state: MoveState, newVolume: PersistentVolume): Step | undefined {
  const { journal, claim, volume } = state;
  if (originalIn(state)) return undefined;
  if (!isReservedForName(newVolume, journal.claim))
    return isReservedForName(volume, journal.claim) ? { name: 'parkOld' } : undefined;
  return claim?.spec?.volumeName === volume.metadata.name
    ? failure('someone created the claim again, with a spec that asks for the old volume')
    : undefined;
}

function withoutNewVolume(state: MoveState, name: string): Step {
  const reason = `someone deleted the new volume ${name}`;
  // While the original claim stands, no workload has seen the new volume, so the old one is still current.
  if (originalIn(state) ?? state.intent.rollback) return failure(reason);
  return blocked(
    `${reason}. The data from before the move is on volume ${state.volume.metadata.name}: to go back to it, call the move off`,
  );
}

/** The new volume gets its reclaim policy, and loses the marks of a retained one, unless that would now destroy it. */
function settle(state: MoveState, volume: PersistentVolume): Step {
  if (isReservedForName(volume, state.journal.claim)) return { name: 'parkCopy', volume };
  if (!isInService(state, volume))
    return volume.metadata.labels?.[RETAINED_BY] ? { name: 'close' } : { name: 'retainLeftover', volume };
  const due =
    volume.spec?.persistentVolumeReclaimPolicy !== finalPolicyOf(state.journal, volume) ||
    volume.metadata.labels?.[MIGRATED_FROM] !== undefined;
  return due ? { name: 'restorePolicy', volume } : { name: 'close' };
}
