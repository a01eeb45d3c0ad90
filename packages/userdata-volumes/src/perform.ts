import { asClaimUser, growClaim, handOver, parkVolume, retainVolume } from '@stowage/claims';
import {
  addFinalizer,
  PersistentVolumeClaim,
  Pod,
  removeFinalizer,
  type Api,
  type Context,
  type KubeObject,
  type PersistentVolume,
} from '@stowage/reconcile';
import { UserVolumeReceipt } from './api.ts';
import type { Asker, Facts } from './facts.ts';
import { podsOn } from './home.ts';
import { FIRST_VOLUME, marksFor, ownerAt, receiptName } from './marks.ts';
import type { Step } from './steps.ts';

/** Takes a step, and resolves to the facts that it changed, or to nothing if they must be observed anew. */
export async function perform(
  step: Step,
  facts: Facts,
  { api, event }: Context,
): Promise<Partial<Facts> | undefined> {
  const withVolume = (volume: PersistentVolume): Partial<Facts> => ({
    volumes: updated(facts.volumes, volume),
  });
  const withClaim = (claim: PersistentVolumeClaim): Partial<Facts> => ({
    claims: updated(facts.claims, claim),
  });
  const withAsker = (asker: Asker, change: Partial<Asker>): Partial<Facts> => ({
    askers: facts.askers.map((other) => (other === asker ? { ...asker, ...change } : other)),
  });

  switch (step.action) {
    case 'recordVolume':
      return withVolume(await retainVolume(api, step.volume, { annotations: marksFor(ownerAt(facts.key)) }));
    case 'secureVolume':
      return withVolume(await parkVolume(api, step.volume));
    case 'handOver':
      return withVolume(await handOver(api, step.volume, step.claim));
    case 'writeReceipt':
      return { receipt: await writeReceipt(api, facts, step.volume.metadata.name) };
    case 'guardAsker':
    case 'unguardAsker': {
      const edit = step.action === 'guardAsker' ? addFinalizer : removeFinalizer;
      return withAsker(step.asker, {
        object: await edit(api, step.asker.kind, step.asker.object, FIRST_VOLUME),
      });
    }
    case 'createClaim': {
      const { asker, manifest } = step;
      if (facts.receipt && !manifest.spec?.volumeName) {
        const message = `Volume ${facts.receipt.spec.volumeName} is lost, so the user starts with an empty home`;
        event(asker.kind, asker.object, { type: 'Warning', reason: 'StartedEmpty', message });
      }
      const claim = await api.create(PersistentVolumeClaim, manifest);
      return { claims: [...facts.claims, claim], ...withAsker(asker, { claimUID: claim.metadata.uid }) };
    }
    case 'unguardClaim':
      return withClaim(await removeFinalizer(api, PersistentVolumeClaim, step.claim, FIRST_VOLUME));
    case 'growClaim':
      return withClaim(await growClaim(api, step.claim, step.size));
    case 'giveUpClaim':
      return giveUp(api, facts, step.claim);
  }
}

function writeReceipt(api: Api, { key, receipt }: Facts, volumeName: string): Promise<UserVolumeReceipt> {
  const spec = { ...ownerAt(key), volumeName };
  if (!receipt) return api.create(UserVolumeReceipt, { metadata: { name: receiptName(key) }, spec });
  const formerVolumeNames = [...(receipt.spec.formerVolumeNames ?? []), receipt.spec.volumeName];
  return api.patch(UserVolumeReceipt, receipt, { spec: { ...spec, formerVolumeNames } });
}

/** The volume goes on pointing at the deleted claim's UID, and that is what parks it. */
async function giveUp(
  api: Api,
  facts: Facts,
  claim: PersistentVolumeClaim,
): Promise<Partial<Facts> | undefined> {
  const { namespace } = claim.metadata;
  const here = (await api.list(Pod, { namespace })).map(asClaimUser);
  const pods = [...facts.pods.filter(({ metadata }) => metadata.namespace !== namespace), ...here];
  if (podsOn({ ...facts, pods }, claim).length > 0) return { pods };

  await api.delete(PersistentVolumeClaim, claim);
  return undefined;
}

function updated<T extends KubeObject>(objects: T[], object: T): T[] {
  return objects.map((other) => (other.metadata.uid === object.metadata.uid ? object : other));
}
