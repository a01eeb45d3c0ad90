import {
  eraseVolume,
  growClaim,
  handOver,
  isParked,
  isUnprovisioned,
  parkVolume,
  retainVolume,
} from '@stowage/claims';
import {
  addFinalizer,
  PersistentVolume,
  PersistentVolumeClaim,
  removeFinalizer,
  timestamp,
  type Api,
  type Context,
  type KubeObject,
} from '@stowage/reconcile';
import { UserVolumeReceipt } from '../api.ts';
import { namesOf, usersOf, type PodLists } from './claim-users.ts';
import { knownVolumeName, type Facts, type Requester } from './facts.ts';
import { podsOn } from './home.ts';
import {
  ADOPTED_CLAIM,
  cameWith,
  FIRST_VOLUME,
  GIVEN_CLAIM,
  givenNow,
  IN_USE,
  LAST_USED,
  NO_RECORD,
  ownerAt,
  receiptName,
  UNCHECKED,
} from './keys.ts';
import type { Platform } from './platform.ts';
import { Reader } from './reader.ts';
import type { Step } from './steps.ts';
import type { Annotations } from './volume-annotations.ts';

/** Takes a step, and resolves to the facts that it changed, or to nothing if they must be observed anew. */
export async function perform(
  step: Step,
  facts: Facts,
  { api, cache, event }: Context,
  { platform, podLists }: { platform: Platform; podLists: PodLists },
): Promise<Partial<Facts> | undefined> {
  const withVolume = (volume: PersistentVolume): Partial<Facts> => ({
    volumes: updated(facts.volumes, volume),
  });
  const withClaim = (claim: PersistentVolumeClaim): Partial<Facts> => ({
    claims: updated(facts.claims, claim),
  });
  const withRequester = (requester: Requester, change: Partial<Requester>): Partial<Facts> => ({
    requesters: facts.requesters.map((other) => (other === requester ? { ...requester, ...change } : other)),
  });

  switch (step.action) {
    case 'recordVolume':
      return withVolume(await retainVolume(api, step.volume, given(step.notes)));
    case 'retainVolume':
    case 'annotateVolume':
      return withVolume(await retainVolume(api, step.volume, { annotations: step.notes }));
    case 'parkVolume': {
      const volume = await parkVolume(api, step.volume, { annotations: parkingAnnotations(step.volume) });
      // Or else a claim has bound it since the claims were read.
      return isParked(volume) ? withVolume(volume) : undefined;
    }
    case 'handOver':
      return withVolume(await handOver(api, step.volume, step.claim, given(step.notes)));
    case 'annotateUse': {
      const annotations = { [LAST_USED]: step.inUse ? IN_USE : timestamp() };
      return withVolume(await api.patch(PersistentVolume, step.volume, { metadata: { annotations } }));
    }
    case 'writeReceipt':
      return { receipt: await writeReceipt(api, facts, step.volume.metadata.name) };
    case 'deleteReceipt':
      await api.delete(UserVolumeReceipt, step.receipt);
      return { receipt: undefined };
    case 'eraseVolume':
      await platform.forget?.(ownerAt(facts.key), step.volume.metadata.name, new Reader(cache, api), api);
      await eraseVolume(api, step.volume, NO_RECORD);
      return undefined;
    case 'addRequesterFinalizer':
    case 'removeRequesterFinalizer': {
      const edit = step.action === 'addRequesterFinalizer' ? addFinalizer : removeFinalizer;
      return withRequester(step.requester, {
        object: await edit(api, step.requester.kind, step.requester.object, FIRST_VOLUME),
      });
    }
    case 'annotateUnchecked': {
      const { kind, object, uncheckedBy } = step.requester;
      const metadata = { annotations: { [UNCHECKED]: uncheckedBy } };
      return withRequester(step.requester, { object: await api.patch(kind, object, { metadata }) });
    }
    case 'createClaim': {
      const { requester, manifest } = step;
      const known = knownVolumeName(facts);
      if (known !== undefined && !manifest.spec?.volumeName) {
        const message = `Volume ${known} is lost, so the user starts with an empty home`;
        event(requester.kind, requester.object, { type: 'Warning', reason: 'StartedEmpty', message });
      }
      const claim = await api.create(PersistentVolumeClaim, manifest);
      return {
        claims: [...facts.claims, claim],
        ...withRequester(requester, { claimUID: claim.metadata.uid }),
      };
    }
    case 'patchClaim':
      return withClaim(await api.patch(PersistentVolumeClaim, step.claim, { metadata: step.metadata }));
    case 'removeClaimFinalizer':
      return withClaim(await removeFinalizer(api, PersistentVolumeClaim, step.claim, FIRST_VOLUME));
    case 'growClaim':
      return withClaim(await growClaim(api, step.claim, step.size));
    case 'deleteSurplusClaim':
      return deleteSurplus(api, facts, step.claim, podLists);
    case 'correctClaim':
      if (!(await isUnprovisioned(api, step.claim))) return { provisioning: true };
      await api.delete(PersistentVolumeClaim, step.claim);
      return undefined;
    case 'deleteMisboundClaim':
      await api.delete(PersistentVolumeClaim, step.claim);
      return undefined;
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

/** The controller may be down for all of the use that follows. */
function given(notes: Annotations): { annotations: Annotations } {
  return { annotations: { ...notes, ...givenNow() } };
}

/** A `claimRef` with a UID is of a claim that has ended. Without one it is restored, and its claim may follow. */
function parkingAnnotations({ metadata, spec }: PersistentVolume): Annotations {
  return {
    ...(spec?.claimRef?.uid && { [ADOPTED_CLAIM]: null, [GIVEN_CLAIM]: null }),
    ...(metadata.annotations?.[LAST_USED] === IN_USE && { [LAST_USED]: timestamp() }),
  };
}

async function deleteSurplus(
  api: Api,
  facts: Facts,
  claim: PersistentVolumeClaim,
  podLists: PodLists,
): Promise<Partial<Facts> | undefined> {
  // Nobody would make an adopted claim again for those who name it.
  if (facts.volumes.some((volume) => cameWith(facts.key, volume, claim))) {
    const dependents = namesOf(await usersOf(api, claim));
    if (dependents.length > 0) return { dependents };
  } else if (claim.spec?.volumeName) {
    const unseen = podsOn({ pods: await podLists.holdersOf(api, claim) }, claim);
    if (unseen.length > 0) return { pods: [...facts.pods, ...unseen] };
  }
  await api.delete(PersistentVolumeClaim, claim);
  return undefined;
}

function updated<T extends KubeObject>(objects: T[], object: T): T[] {
  return objects.map((other) => (other.metadata.uid === object.metadata.uid ? object : other));
}
