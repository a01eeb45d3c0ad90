import {
  addFinalizer,
  Job,
  PersistentVolume,
  PersistentVolumeClaim,
  removeFinalizer,
  type Api,
  type Patch,
} from '@stowage/reconcile';
import { handOver, reservedFor, RETAINED_BY, retainVolume } from '../volumes.ts';
import { isRefusal } from './checks/admission.ts';
import { jobFor, refTo, sourceClaimFor, targetClaimFor } from './copy-job.ts';
import { HOLD, JOURNAL, MIGRATED_FROM, MIGRATING, record, type Phase } from './journal.ts';
import { isInService } from './next-step.ts';
import type { Scene } from './observe.ts';
import type { Step } from './steps.ts';
import { failureMarks, successorFor } from './successor.ts';

/** Makes the step's one write, conditional on what the scene saw. */
export function perform(api: Api, scene: Scene, step: Step): Promise<unknown> {
  const { journal } = scene;
  const enter = (phase: Phase): Promise<unknown> =>
    record(api, scene, { ...journal, ...phase, note: undefined });
  const setPolicy = (volume: PersistentVolume, policy: string): Promise<unknown> =>
    api.patch(PersistentVolume, volume, { spec: { persistentVolumeReclaimPolicy: policy } });
  // The workload is locked out by now, so it must not wait for a refusal to end.
  const turnBackIfRefused = (error: unknown): Promise<unknown> => {
    if (!isRefusal(error)) throw error;
    return enter({ phase: 'Returning', reason: error.message, failed: true });
  };

  switch (step.name) {
    case 'holdName':
      return addFinalizer(api, PersistentVolumeClaim, step.claim, HOLD).catch(turnBackIfRefused);
    case 'fence':
      return api.delete(PersistentVolumeClaim, step.claim).catch(turnBackIfRefused);
    case 'createSource':
      return api.create(PersistentVolumeClaim, sourceClaimFor(journal)).catch(turnBackIfRefused);
    case 'lendOldVolume':
      return api.patch(PersistentVolume, scene.volume, { spec: reservedFor(step.source.metadata) });
    case 'createTarget':
      return api.create(PersistentVolumeClaim, targetClaimFor(journal)).catch(turnBackIfRefused);
    case 'startCopy':
      return api.create(Job, jobFor(journal, step.target.metadata.uid)).catch(turnBackIfRefused);
    case 'retainNewVolume':
      return retainVolume(api, step.volume);
    case 'commit':
      return enter({ phase: 'Committed', newVolume: step.volume.metadata.name });
    case 'turnBack':
      return enter({ phase: 'Returning', reason: step.reason, failed: step.failed });
    case 'discardCopy':
      return setPolicy(step.volume, 'Delete');
    case 'spareVolume':
    case 'labelOrphan':
      return retainVolume(api, step.volume, { labels: { [RETAINED_BY]: 'Migrate' } });
    case 'removeJob':
      return api.delete(Job, step.job);
    case 'removeSource':
    case 'removeTarget':
      return api.delete(PersistentVolumeClaim, step.claim);
    case 'keepClaim': {
      const finalizers = step.claim.metadata.finalizers?.filter((finalizer) => finalizer !== HOLD);
      return api.patch(PersistentVolumeClaim, step.claim, {
        metadata: { finalizers, annotations: failureMarks(journal) },
      });
    }
    case 'recordHeritage':
      return record(api, scene, { ...journal, claim: { ...journal.claim, ...step.heritage } });
    case 'freeName':
      return removeFinalizer(api, PersistentVolumeClaim, step.claim, HOLD);
    case 'createClaim':
      return api.create(PersistentVolumeClaim, successorFor(journal, step.volume.metadata.name));
    case 'bind':
      return handOver(api, step.volume, step.claim);
    case 'restorePolicy':
      return setPolicy(step.volume, journal.target.reclaimPolicy);
    case 'close':
      return api.patch(PersistentVolume, scene.volume, closing(scene));
    case 'wait':
      return record(api, scene, { ...journal, note: step.note });
  }
}

/** The old volume's last write. */
export function closing(scene: Scene): Patch<PersistentVolume> {
  const { volume, journal } = scene;
  const marks = (
    labels: Record<string, string>,
    text: string | null,
  ): Patch<PersistentVolume['metadata']> => ({
    labels: { ...labels, [MIGRATING]: null },
    annotations: { [JOURNAL]: text },
    finalizers: volume.metadata.finalizers?.filter((finalizer) => finalizer !== HOLD),
  });
  // It names the claim that it came from, and no longer a temporary one.
  const spec =
    volume.spec?.claimRef?.name === refTo('source', journal).name ? reservedFor(journal.claim) : undefined;
  if (journal.phase !== 'Returning') {
    const done = JSON.stringify({ ...journal, phase: 'Done', note: undefined });
    return { metadata: marks({ [MIGRATED_FROM]: 'true' }, done), spec };
  }
  if (!isInService(scene, volume)) return { metadata: marks({ [RETAINED_BY]: 'Migrate' }, null), spec };
  return { metadata: marks({}, null), spec: { persistentVolumeReclaimPolicy: journal.reclaimPolicy } };
}
