import {
  claimSpecFor,
  classNameOf,
  diskOf,
  handOver,
  isGoing,
  JOURNAL,
  Judge,
  lastClaimOf,
  MIGRATED_FROM,
  RESTORED_FROM,
  RETAINED_BY,
} from '@stowage/claims';
import {
  keyOf,
  PersistentVolume,
  PersistentVolumeClaim,
  poll,
  unlessConflict,
  type Api,
  type Manifest,
  type Ref,
} from '@stowage/reconcile';
import { Access, needs } from '../access.ts';
import type { CommonFlags } from '../flags.ts';
import type { Conclusion, Run } from '../run.ts';
import { nextStep, refusalOf, type Restoring, type Step } from './decisions.ts';

export interface RestoreFlags extends CommonFlags {
  timeout: number;
}

/** From now on its data is its new claim's, and no move's to take back. */
const NO_LONGER_RETAINED = {
  labels: { [MIGRATED_FROM]: null, [RETAINED_BY]: null },
  annotations: { [JOURNAL]: null },
};

const NEEDS = [...needs(PersistentVolumeClaim, 'create', 'patch'), ...needs(PersistentVolume, 'patch')];

/** Each step follows from the cluster alone, so running it again carries on. */
export async function restoreAs(
  { api, allows, flags, signal, print, confirm }: Run<RestoreFlags>,
  target: Required<Ref>,
  { metadata }: PersistentVolume,
  volumes: readonly PersistentVolume[],
): Promise<Conclusion> {
  const judge = new Judge(volumes, []);
  const refuse = (reason: string): Error => new Error(`Cannot restore volume ${metadata.name}: ${reason}`);
  const observe = async (): Promise<Restoring> => {
    const claim = await api.get(PersistentVolumeClaim, target);
    const volume = await api.get(PersistentVolume, metadata);
    if (volume?.metadata.uid !== metadata.uid) throw refuse('it is gone');
    const refusal = refusalOf({ volume, target, claim }, volumes, judge);
    if (refusal) throw refuse(refusal);
    return { volume, target, claim };
  };
  const conclusion = (outcome: string): Conclusion => ({
    json: { volume: metadata.name, claim: keyOf(target), outcome },
  });

  const first = await observe();
  if (nextStep(first) === 'done') {
    print(`Claim ${keyOf(target)} has volume ${metadata.name} already.`);
    return conclusion('Unchanged');
  }
  const lacking = await new Access(allows).lacking(NEEDS, target.namespace);
  if (lacking) throw refuse(lacking);
  if (!first.claim) await api.dryRun.create(PersistentVolumeClaim, claimFor(first));
  const former = lastClaimOf(first.volume);
  planLines(first, former).forEach(print);
  if (flags.dryRun) return conclusion('Planned');
  await confirm(`Give the pods of namespace ${target.namespace} this volume's data?`);

  const deadline = performance.now() + flags.timeout * 1000;
  await poll(signal, async () => {
    const state = await observe();
    const step = nextStep(state);
    if (step === 'done') return true;
    if (performance.now() > deadline)
      throw new Error(`Kubernetes has not bound claim ${keyOf(target)} yet. Run this again to carry on`);
    await perform(api, step, state, former).catch(unlessConflict);
    return undefined;
  });
  print(`Claim ${keyOf(target)} is bound to volume ${metadata.name}.`);
  return conclusion('Restored');
}

async function perform(api: Api, step: Step, state: Restoring, former: Ref | undefined): Promise<void> {
  const { volume, claim } = state;
  if (!claim) await api.create(PersistentVolumeClaim, claimFor(state));
  else if (step === 'handOver') await handOver(api, volume, claim, NO_LONGER_RETAINED);
  else if (step === 'mark') {
    const annotations = { [RESTORED_FROM]: former ? keyOf(former) : '' };
    await api.patch(PersistentVolumeClaim, claim, { metadata: { annotations } });
  }
}

function claimFor({ volume, target }: Restoring): Manifest<PersistentVolumeClaim> {
  return { metadata: target, spec: { ...claimSpecFor(volume), storageClassName: classNameOf(volume) } };
}

function planLines({ volume, target, claim }: Restoring, former: Ref | undefined): string[] {
  const className = classNameOf(volume);
  return [
    `Plan for volume ${volume.metadata.name}:`,
    `  Data:    ${volume.spec?.capacity?.['storage'] ?? ''} of ${className ? `class ${className}` : 'no class'}` +
      (former ? `, last of claim ${keyOf(former)}.` : '.'),
    `  Disk:    ${diskOf(volume) ?? 'unknown'}`,
    `  Claim:   ${keyOf(target)}, which ${claim ? 'exists, and waits for it' : 'is created'}.`,
    ...(isGoing(volume) ? [] : ['  Policy:  Retain, so the volume outlives this claim too.']),
  ];
}
