import {
  ConflictError,
  PersistentVolume,
  PersistentVolumeClaim,
  type Api,
  type Pod,
} from '@stowage/reconcile';
import { MIGRATING } from '../core/keys.ts';
import { classNameOf, specOf, type ClaimSpec } from '../core/spec.ts';
import { pointsAt } from '../core/volumes.ts';
import { admit } from './checks/admission.ts';
import { bindsLate, provisions, whyNoSecondMount } from './checks/driver.ts';
import { obstacleTo, obstacleToCopy } from './checks/obstacles.ts';
import type { Refusal } from './checks/refusal.ts';
import { DEFAULT_COPY_IMAGE, DEFAULT_DEADLINE_SECONDS, type Copier } from './copier.ts';
import { suitsJob, type Journal, type Pods } from './journal-schema.ts';
import type { Move } from './journal.ts';
import { nodeToProvisionFor, place, type Destination } from './placement/place.ts';
import { taintsAround } from './placement/taints.ts';
import { planFacts } from './plan-facts.ts';
import { keptMetadataOf, managersOf } from './successor.ts';
import { volumeSpecOf } from './temporary.ts';

interface MoveRequest {
  claim: PersistentVolumeClaim;
  /** Without a class, or one of attributes, the claim keeps its own. */
  spec: ClaimSpec;
  /** Where the new volume is asked for otherwise than `spec` says. */
  volumeSpec?: ClaimSpec;
  /** For the new claim, beyond those that it inherits. */
  annotations?: Record<string, string>;
  destination?: Destination;
  copier: Copier;
  /** Why the copy is not to begin before the lock, even if it could. */
  whyOffline?: string;
  bytesPerSecond?: number;
  owner?: Journal['owner'];
}

export interface PlannedMove extends Move {
  /** Whether a provisioner will make the new volume. Else it is one that exists. */
  provisioned: boolean;
  /** Why the move is not live, if its copier could have made it so. */
  whyOffline?: string;
  /** That is the server's refusal of the live copy, which may be mended, and no nature of the volume. */
  wasRefusedLive: boolean;
  /** The scheduled pods that use the claim. */
  users: readonly Pod[];
}

/** Works out a move and checks all that can be known beforehand, on live reads. It writes nothing. */
export async function planMove(api: Api, request: MoveRequest): Promise<PlannedMove | { refusal: Refusal }> {
  const { copier, destination = {}, bytesPerSecond } = request;
  // The volume first: once a move has ended, the old one points at the old claim's UID again.
  const volume = await api.get(PersistentVolume, { name: request.claim.spec?.volumeName ?? '' });
  // A cache keeps no `managedFields`.
  const claim = await api.get(PersistentVolumeClaim, request.claim.metadata);
  if (
    claim?.metadata.resourceVersion !== request.claim.metadata.resourceVersion ||
    volume?.metadata.labels?.[MIGRATING]
  )
    throw new ConflictError(`Claim ${request.claim.metadata.name} has changed since it was read`);
  if (claim.status?.phase !== 'Bound' || !volume || !pointsAt(volume, claim))
    return {
      refusal: {
        text: 'it is not bound to a volume, so there is nothing to copy. Delete it to get a new one',
      },
    };

  const draft = draftFor({ ...request, claim }, volume);
  const facts = { ...(await planFacts(api, claim, draft)), claim, volume };
  const obstacle = obstacleTo({ ...facts, journal: draft });
  if (obstacle) return { refusal: obstacle };
  const placed = place({ ...facts, destination, tolerations: copier.tolerations ?? [] });
  if ('problem' in placed) return { refusal: { text: placed.problem } };

  const { storageClass, users } = facts;
  const provisioned = provisions(storageClass, volumeSpecOf(draft));
  const journalWith = (pods: Pods | undefined): Journal => {
    const isElsewhere = provisioned && !pods?.live && copier.namespace !== draft.claim.namespace;
    const node = bindsLate(storageClass) && { node: nodeToProvisionFor(facts, placed, draft.claim.uid) };
    const target = {
      ...draft.target,
      reclaimPolicy: storageClass?.reclaimPolicy ?? 'Retain',
      placement: placed.placement,
      provisioning: isElsewhere ? { ...node } : undefined,
    };
    return {
      ...draft,
      target,
      copier: { ...draft.copier, tolerates: taintsAround(volume, facts.nodes), pods },
    };
  };

  const given = request.whyOffline ?? whyNoSecondMount(draft.claim.spec, volume, facts.oldClass);
  let whyOffline = given;
  let refusal: Refusal | undefined;
  for (const pods of waysToCopy(draft, { copier, bytesPerSecond, whyOffline })) {
    const tried = journalWith(pods);
    const objection = obstacleToCopy({ ...facts, journal: tried }, placed.nodes);
    const journal = objection ? { refusal: objection } : await admit(api, tried);
    if (!('refusal' in journal))
      return { volume, journal, provisioned, whyOffline, wasRefusedLive: whyOffline !== given, users };
    if (pods?.live) whyOffline = journal.refusal.text;
    else refusal ??= journal.refusal;
  }
  return { refusal: refusal ?? { text: 'a block volume is copied only where the copier is live' } };
}

/** The best first. `undefined` is one Job, which asks the least of a cluster. */
function waysToCopy(
  draft: Journal,
  { copier, bytesPerSecond, whyOffline }: Pick<MoveRequest, 'copier' | 'bytesPerSecond' | 'whyOffline'>,
): (Pods | undefined)[] {
  const pods = (whyOffline ? [false] : [true, false]).map((live) => ({ live, bytesPerSecond }));
  return [...(copier.live ? pods : []), ...(suitsJob(draft, bytesPerSecond) ? [undefined] : [])];
}

/** The journal, but for where and how the copy is made. */
function draftFor(request: MoveRequest, volume: PersistentVolume): Journal {
  const { claim, annotations, copier, owner } = request;
  const { namespace = '', name, uid } = claim.metadata;
  const attributes = request.spec.volumeAttributesClassName ?? claim.spec?.volumeAttributesClassName;
  const spec = {
    ...request.spec,
    storageClassName: request.spec.storageClassName ?? classNameOf(claim),
    volumeAttributesClassName: attributes === '' ? undefined : attributes,
  };
  const volumeSpec = request.volumeSpec && { ...spec, ...request.volumeSpec };
  const { image = DEFAULT_COPY_IMAGE, deadlineSeconds = DEFAULT_DEADLINE_SECONDS } = copier;
  return {
    version: 2,
    phase: 'Copying',
    claim: { namespace, name, uid, ...keptMetadataOf(claim), spec: specOf(claim) },
    reclaimPolicy: volume.spec?.persistentVolumeReclaimPolicy ?? 'Retain',
    managers: managersOf(claim),
    target: { spec, annotations, volumeSpec, reclaimPolicy: 'Retain' },
    copier: {
      namespace: copier.namespace,
      image,
      deadlineSeconds: Math.ceil(deadlineSeconds),
      dropAttributes: copier.dropAttributes?.slice(),
      tolerations: copier.tolerations?.slice(),
      resources: copier.resources,
      pullSecrets: copier.pullSecrets?.slice(),
    },
    owner,
  };
}
