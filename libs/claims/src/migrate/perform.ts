import {
  addFinalizer,
  Job,
  keyOf,
  PersistentVolume,
  PersistentVolumeClaim,
  type Api,
  type Patch,
} from '@stowage/reconcile';
import { JOURNAL, MIGRATED_FROM, MIGRATING, MOVE_FINALIZER, RETAINED_BY } from '../core/keys.ts';
import { handOver, lastClaimOf, parkedAfter, reservedFor, retainVolume } from '../core/volumes.ts';
import { isRefusal } from './checks/admission.ts';
import { jobFor } from './copy-job.ts';
import type { Phase } from './journal-schema.ts';
import { record } from './journal.ts';
import { finalPolicyOf } from './new-volume.ts';
import type { MoveState } from './observe.ts';
import { isInService } from './rebinding.ts';
import { performRemoval } from './removal.ts';
import type { Step } from './steps.ts';
import { failureMarks, keptMetadataOf, managersOf, restoredManagers, successorFor } from './successor.ts';
import { isReservedFor } from './temporary.ts';

/** Makes the step's one write, conditional on what the state saw. */
export function perform(api: Api, state: MoveState, step: Step): Promise<unknown> {
  const { journal } = state;
  const enter = (phase: Phase): Promise<unknown> =>
    record(api, state, { ...journal, ...phase, note: undefined });
  const setPolicy = (volume: PersistentVolume, policy: string): Promise<unknown> =>
    api.patch(PersistentVolume, volume, { spec: { persistentVolumeReclaimPolicy: policy } });
  // The workload is locked out by now, so it must not wait for a refusal to end.
  const rollBackIfRefused = (error: unknown): Promise<unknown> => {
    if (!isRefusal(error)) throw error;
    return enter({ phase: 'Returning', reason: error.message, failed: true });
  };

  switch (step.name) {
    case 'retain':
      return retainVolume(api, step.volume);
    case 'recordVolume':
      return record(api, state, { ...journal, target: { ...journal.target, volume: step.record } });
    case 'addFinalizer':
      return addFinalizer(api, PersistentVolumeClaim, step.claim, MOVE_FINALIZER).catch(rollBackIfRefused);
    case 'deleteOriginal':
      return api.delete(PersistentVolumeClaim, step.claim).catch(rollBackIfRefused);
    case 'createTemporary':
      return api.create(PersistentVolumeClaim, step.claim).catch(rollBackIfRefused);
    case 'bindTemporary':
      return api.patch(PersistentVolume, step.volume, { spec: reservedFor(step.claim.metadata) });
    case 'startCopy':
      return api.create(Job, jobFor(journal, step.target.metadata.uid)).catch(rollBackIfRefused);
    case 'commit':
      return enter({ phase: 'Committed', newVolume: step.volume.metadata.name });
    case 'rollBack':
      return enter({ phase: 'Returning', reason: step.reason, failed: step.failed });
    case 'deleteJob':
    case 'retainLeftover':
    case 'deleteClaim':
    case 'removeFinalizer':
      return performRemoval(api, step);
    case 'keepClaim': {
      const finalizers = step.claim.metadata.finalizers?.filter((finalizer) => finalizer !== MOVE_FINALIZER);
      return api.patch(PersistentVolumeClaim, step.claim, {
        metadata: { finalizers, annotations: failureMarks(journal) },
      });
    }
    case 'recordMetadata': {
      const claim = { ...journal.claim, ...keptMetadataOf(step.claim) };
      return record(api, state, { ...journal, claim, managers: managersOf(step.claim) });
    }
    case 'createClaim':
      return api.create(PersistentVolumeClaim, successorFor(journal, step.volume.metadata.name));
    case 'bind':
      // The state shows that the temporary claims are gone, and our right to ask may have gone with their namespace.
      return (['source', 'target'] as const).some((part) => isReservedFor(part, journal, step.volume))
        ? api.patch(PersistentVolume, step.volume, { spec: reservedFor(step.claim.metadata) })
        : handOver(api, step.volume, step.claim);
    case 'restoreManagers':
      return api.patch(PersistentVolumeClaim, step.claim, restoredManagers(journal, step.claim));
    case 'restorePolicy':
      return setPolicy(step.volume, finalPolicyOf(journal, step.volume));
    case 'discardCopy':
      return setPolicy(step.volume, 'Delete');
    case 'parkCopy':
      return api.patch(PersistentVolume, step.volume, {
        metadata: { labels: { [RETAINED_BY]: 'Migrate' } },
        spec: parkedAfter(journal.claim),
      });
    case 'close':
      return api.patch(PersistentVolume, state.volume, closing(state));
    case 'wait':
      return record(api, state, { ...journal, note: step.note });
  }
}

/** The old volume's last write. */
export function closing(state: MoveState): Patch<PersistentVolume> {
  const { volume, journal } = state;
  const marks = (
    labels: Record<string, string>,
    text: string | null,
  ): Patch<PersistentVolume['metadata']> => ({
    labels: { ...labels, [MIGRATING]: null },
    annotations: { [JOURNAL]: text },
    finalizers: volume.metadata.finalizers?.filter((finalizer) => finalizer !== MOVE_FINALIZER),
  });
  const last = lastClaimOf(volume);
  const isOurs = isReservedFor('source', journal, volume) || (last && keyOf(last) === keyOf(journal.claim));
  const spec = isOurs ? parkedAfter(journal.claim) : undefined;
  if (journal.phase !== 'Returning') {
    const done = JSON.stringify({ ...journal, phase: 'Done', managers: undefined, note: undefined });
    return { metadata: marks({ [MIGRATED_FROM]: 'true' }, done), spec };
  }
  if (!isInService(state, volume)) return { metadata: marks({ [RETAINED_BY]: 'Migrate' }, null), spec };
  return { metadata: marks({}, null), spec: { persistentVolumeReclaimPolicy: journal.reclaimPolicy } };
}
