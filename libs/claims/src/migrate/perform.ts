import { managersOf, restoredManagers } from '../core/managers.ts';
import {
  addFinalizer,
  ConflictError,
  Pod,
  removeFinalizer,
  Secret,
  Job,
  PersistentVolume,
  PersistentVolumeClaim,
  type Api,
} from '@stowage/reconcile';
import { JOURNAL, MIGRATED_FROM, MOVE_FINALIZER, RETAINED_BY } from '../core/keys.ts';
import { handOver, parkedAfter, reservedFor, reservedForName, retainVolume } from '../core/volumes.ts';
import { isRefusal } from './checks/admission.ts';
import { jobFor } from './job/manifest.ts';
import { isLive, type Journal, type Phase } from './journal-schema.ts';
import { NetworkPolicy, networkPolicyFor, secretFor } from './pods/manifests.ts';
import { record } from './journal.ts';
import { finalPolicyOf } from './new-volume.ts';
import type { MoveState } from './observe.ts';
import { evict } from './checks/eviction.ts';
import { closing } from './closing.ts';
import { performRemoval } from './removal.ts';
import type { Step } from './steps.ts';
import { failureMarks, keptMetadataOf, successorFor } from './successor.ts';
import { isReservedFor, refTo } from './temporary.ts';

/** Makes the step's one write, conditional on what the state saw. */
export function perform(api: Api, state: MoveState, step: Step): Promise<unknown> {
  const { journal } = state;
  const enter = (phase: Phase): Promise<unknown> =>
    record(api, state, { ...journal, ...phase, note: undefined });
  const createClaim = ({ metadata }: PersistentVolume): Promise<unknown> =>
    api.create(PersistentVolumeClaim, successorFor(journal, metadata.name));
  // The workload may be locked out by now, and must not wait for a refusal to end.
  const rollBackIfRefused = (error: unknown): Promise<unknown> => {
    if (!isRefusal(error)) throw error;
    return enter({ phase: 'Returning', reason: error.message, failed: true });
  };

  switch (step.name) {
    case 'retain':
      return retainVolume(api, step.volume);
    case 'recordVolume':
      return record(api, state, { ...journal, target: { ...journal.target, volume: step.record } });
    case 'recordFacts':
      return record(api, state, { ...journal, ...step.facts });
    case 'addFinalizer':
      return addFinalizer(api, PersistentVolumeClaim, step.claim, MOVE_FINALIZER).catch(rollBackIfRefused);
    case 'deleteOriginal':
      return api.delete(PersistentVolumeClaim, step.claim).catch(rollBackIfRefused);
    case 'createTemporary':
      return api.create(PersistentVolumeClaim, step.claim).catch(rollBackIfRefused);
    case 'reserveFormer': {
      // No claim has a volume's UID.
      const spec = reservedFor({ ...refTo('new', journal), uid: step.volume.metadata.uid });
      return api.patch(PersistentVolume, step.volume, { spec });
    }
    case 'bindTemporary':
      return api.patch(PersistentVolume, step.volume, { spec: reservedFor(step.claim.metadata) });
    case 'startReceiver':
      return startReceiver(api, journal, step).catch(rollBackIfRefused);
    case 'startSender':
      return api.create(Pod, step.pod).catch(rollBackIfRefused);
    case 'recordLost':
      return record(api, state, withLost(journal, step.pod));
    case 'switchToJob':
      return record(api, state, withJob(journal));
    case 'evict':
      return Promise.all(step.pods.map((pod) => evict(api, pod)));
    case 'parkOld':
      return api.patch(PersistentVolume, state.volume, { spec: parkedAfter(journal.claim) });
    case 'annotateReceiver':
      return api.patch(Pod, step.pod, { metadata: { annotations: step.annotations } });
    case 'startJob':
      return api.create(Job, jobFor(journal, step.target.metadata.uid)).catch(rollBackIfRefused);
    case 'commit':
      return enter({ phase: 'Committed', newVolume: step.volume.metadata.name });
    case 'rollBack':
      return enter({ phase: 'Returning', reason: step.reason, failed: step.failed });
    case 'deleteJob':
    case 'deletePod':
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
    case 'reserveName':
      return api.patch(PersistentVolume, step.volume, { spec: reservedForName(journal.claim) });
    case 'replaceClaim':
      return removeFinalizer(api, PersistentVolumeClaim, step.claim, MOVE_FINALIZER).then(() =>
        createClaim(step.volume),
      );
    case 'createClaim':
      return createClaim(step.volume);
    case 'bind':
      // The state shows that the temporary claims are gone, and our right to ask may have gone with their namespace.
      return (['source', 'target'] as const).some((part) => isReservedFor(part, journal, step.volume))
        ? api.patch(PersistentVolume, step.volume, { spec: reservedFor(step.claim.metadata) })
        : handOver(api, step.volume, step.claim);
    case 'restoreManagers':
      return api.patch(
        PersistentVolumeClaim,
        step.claim,
        restoredManagers(step.claim, journal.managers ?? []),
      );
    case 'restorePolicy':
      return api.patch(PersistentVolume, step.volume, {
        metadata: {
          labels: { [MIGRATED_FROM]: null, [RETAINED_BY]: null },
          annotations: { [JOURNAL]: null },
        },
        spec: { persistentVolumeReclaimPolicy: finalPolicyOf(journal, step.volume) },
      });
    case 'recordHome':
      return api.patch(PersistentVolume, step.volume, { metadata: { annotations: journal.home } });
    case 'parkHome':
      return api.patch(PersistentVolume, step.volume, { spec: parkedAfter(journal.claim) });
    case 'discardCopy':
      return api.patch(PersistentVolume, step.volume, { spec: { persistentVolumeReclaimPolicy: 'Delete' } });
    case 'parkCopy':
      return api.patch(PersistentVolume, step.volume, {
        metadata: journal.undoes ? {} : { labels: { [RETAINED_BY]: 'Migrate' } },
        spec: parkedAfter(journal.claim),
      });
    case 'close':
      return api.patch(PersistentVolume, state.volume, closing(state));
    case 'wait':
      return record(api, state, { ...journal, note: step.note });
  }
}

async function startReceiver(
  api: Api,
  journal: Journal,
  { pod, target }: Step & { name: 'startReceiver' },
): Promise<void> {
  const unlessItExists = (error: unknown): void => {
    if (!(error instanceof ConflictError)) throw error;
  };
  await api.create(Secret, secretFor(journal, target)).catch(unlessItExists);
  await api.create(NetworkPolicy, networkPolicyFor(journal, target)).catch(unlessItExists);
  await api.create(Pod, pod);
}

function withLost(journal: Journal, { metadata }: Pod): Journal {
  const { pods } = journal.copier;
  return {
    ...journal,
    copier: { ...journal.copier, pods: pods && { ...pods, lost: [...(pods.lost ?? []), metadata.uid] } },
  };
}

/** The claim that a live copy has filled is then the one that had the volume made. */
function withJob(journal: Journal): Journal {
  const { copier, target } = journal;
  const provisioning = isLive(journal) ? {} : target.provisioning;
  return {
    ...journal,
    copier: { ...copier, pods: undefined },
    target: { ...target, provisioning },
    note: undefined,
  };
}
