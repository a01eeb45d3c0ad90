import { asClaimUser, growClaim, handOver, parkVolume, retainVolume } from '@stowage/claims';
import {
  addFinalizer,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  removeFinalizer,
  timestamp,
  type Api,
  type Context,
  type KubeObject,
} from '@stowage/reconcile';
import { UserVolumeReceipt } from '../api.ts';
import { knownVolumeName, type Asker, type Facts } from './facts.ts';
import { podsOn } from './home.ts';
import { ADOPTED_CLAIM, FIRST_VOLUME, IN_USE, LAST_USED, marksFor, ownerAt, receiptName } from './marks.ts';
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
    case 'recordVolume': {
      const annotations = { ...marksFor(ownerAt(facts.key)), [LAST_USED]: IN_USE };
      return withVolume(await retainVolume(api, step.volume, { annotations }));
    }
    case 'secureVolume':
      return withVolume(await parkVolume(api, step.volume));
    case 'handOver': {
      const annotations = { [LAST_USED]: IN_USE, [ADOPTED_CLAIM]: null };
      return withVolume(await handOver(api, step.volume, step.claim, { annotations }));
    }
    case 'noteUse': {
      const annotations = { [LAST_USED]: step.inUse ? IN_USE : timestamp() };
      return withVolume(await api.patch(PersistentVolume, step.volume, { metadata: { annotations } }));
    }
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
      const known = knownVolumeName(facts);
      if (known !== undefined && !manifest.spec?.volumeName) {
        const message = `Volume ${known} is lost, so the user starts with an empty home`;
        event(asker.kind, asker.object, { type: 'Warning', reason: 'StartedEmpty', message });
      }
      const claim = await api.create(PersistentVolumeClaim, manifest);
      return { claims: [...facts.claims, claim], ...withAsker(asker, { claimUID: claim.metadata.uid }) };
    }
    case 'markClaim':
      return withClaim(await api.patch(PersistentVolumeClaim, step.claim, { metadata: step.metadata }));
    case 'unguardClaim':
      return withClaim(await removeFinalizer(api, PersistentVolumeClaim, step.claim, FIRST_VOLUME));
    case 'growClaim':
      return withClaim(await growClaim(api, step.claim, step.size));
    case 'giveUpClaim':
      return giveUp(api, facts, step.claim);
  }
}

export function writeReceipt(api: Api, facts: Facts, volumeName: string): Promise<UserVolumeReceipt> {
  const { key, receipt } = facts;
  const former = [...(receipt?.spec.formerVolumeNames ?? []), knownVolumeName(facts) ?? volumeName].filter(
    (name) => name !== volumeName,
  );
  const spec = { ...ownerAt(key), volumeName, formerVolumeNames: former.length > 0 ? former : undefined };
  return receipt
    ? api.patch(UserVolumeReceipt, receipt, { spec })
    : api.create(UserVolumeReceipt, { metadata: { name: receiptName(key) }, spec });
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
