import {
  ConflictError,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  StatefulSet,
  StorageClass,
  type Api,
} from '@stowage/reconcile';
import { JOURNAL, MIGRATED_FROM, MIGRATING, MOVE_FINALIZER } from '../core/keys.ts';
import { classNameOf, specOf, type ClaimSpec } from '../core/spec.ts';
import { VolumeAttributesClass } from '../core/unbound.ts';
import { pointsAt } from '../core/volumes.ts';
import { admissionProblem } from './checks/admission.ts';
import { bindsLate, obstacleTo, provisions, type MovePlan } from './checks/obstacles.ts';
import { ResourceQuota } from './checks/quota.ts';
import type { Refusal } from './checks/refusal.ts';
import { nodeToProvisionFor, taintsAround } from './checks/topology.ts';
import { DEFAULT_COPY_IMAGE, DEFAULT_DEADLINE_SECONDS, type Copier } from './copier.ts';
import type { Journal } from './journal-schema.ts';
import { moveKeyOf, type Move } from './journal.ts';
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
  copier: Copier;
  owner?: Journal['owner'];
}

export interface PlannedMove extends Move {
  /** Whether a provisioner will make the new volume. Else it is one that exists. */
  provisioned: boolean;
}

/** Works out a move and checks all that can be known beforehand, on live reads. It writes nothing. */
export async function planMove(api: Api, request: MoveRequest): Promise<PlannedMove | { refusal: Refusal }> {
  const { claim } = request;
  // The volume first: once a move has ended, the old one points at the old claim's UID again.
  const volume = await api.get(PersistentVolume, { name: claim.spec?.volumeName ?? '' });
  const live = await api.get(PersistentVolumeClaim, claim.metadata);
  if (
    live?.metadata.resourceVersion !== claim.metadata.resourceVersion ||
    volume?.metadata.labels?.[MIGRATING]
  )
    throw new ConflictError(`Claim ${claim.metadata.name} has changed since it was read`);
  if (claim.status?.phase !== 'Bound' || !volume || !pointsAt(volume, claim))
    return {
      refusal: {
        text: 'it is not bound to a volume, so there is nothing to copy. Delete it to get a new one',
      },
    };

  const className = request.spec.storageClassName ?? classNameOf(claim);
  const storageClass = await api.get(StorageClass, { name: className });
  const nodes = await api.list(Node);
  const attributes = request.spec.volumeAttributesClassName ?? claim.spec?.volumeAttributesClassName;
  const spec = {
    ...request.spec,
    storageClassName: className,
    volumeAttributesClassName: attributes === '' ? undefined : attributes,
  };
  const found = { claim, volume, storageClass, nodes };
  // A cache keeps no `managedFields`.
  const journal = journalFor({ ...request, claim: live, spec }, found);
  const plan = { ...found, journal, ...(await planFacts(api, journal, storageClass)) };
  const refusal = obstacleTo(plan) ?? (await admissionProblem(api, journal));
  return refusal
    ? { refusal }
    : { volume, journal, provisioned: provisions(storageClass, volumeSpecOf(journal)) };
}

/** The first write of a move. From here on the journal drives it, and the old volume outlives any claim. */
export async function openMove(api: Api, { volume, journal }: Move): Promise<Move> {
  const opened = await api.patch(PersistentVolume, volume, {
    metadata: {
      labels: { [MIGRATING]: moveKeyOf(journal.claim), [MIGRATED_FROM]: null },
      annotations: { [JOURNAL]: JSON.stringify(journal) },
      finalizers: [...new Set([...(volume.metadata.finalizers ?? []), MOVE_FINALIZER])],
    },
    spec: { persistentVolumeReclaimPolicy: 'Retain' },
  });
  return { volume: opened, journal };
}

function journalFor(
  request: MoveRequest,
  { volume, storageClass, nodes }: Pick<MovePlan, 'volume' | 'storageClass' | 'nodes'>,
): Journal {
  const { claim, spec, annotations, copier, owner } = request;
  const { namespace = '', name, uid } = claim.metadata;
  const volumeSpec = request.volumeSpec && { ...spec, ...request.volumeSpec };
  const provisioning =
    copier.namespace !== namespace && provisions(storageClass, volumeSpec ?? spec)
      ? { node: bindsLate(storageClass) ? nodeToProvisionFor(volume, storageClass, nodes, uid) : undefined }
      : undefined;
  const { image = DEFAULT_COPY_IMAGE, deadlineSeconds = DEFAULT_DEADLINE_SECONDS } = copier;
  return {
    version: 1,
    phase: 'Copying',
    claim: { namespace, name, uid, ...keptMetadataOf(claim), spec: specOf(claim) },
    reclaimPolicy: volume.spec?.persistentVolumeReclaimPolicy ?? 'Retain',
    managers: managersOf(claim),
    target: {
      spec,
      annotations,
      volumeSpec,
      provisioning,
      reclaimPolicy: storageClass?.reclaimPolicy ?? 'Retain',
    },
    copier: {
      namespace: copier.namespace,
      image,
      deadlineSeconds: Math.ceil(deadlineSeconds),
      dropAttributes: copier.dropAttributes?.slice(),
      tolerates: taintsAround(volume, nodes),
    },
    owner,
  };
}

async function planFacts(
  api: Api,
  journal: Journal,
  storageClass: StorageClass | undefined,
): Promise<Pick<MovePlan, 'attributesClass' | 'statefulSets' | 'quotas' | 'spares'>> {
  const { claim, target, copier } = journal;
  const [attributesClass, statefulSets, volumes, ...quotas] = await Promise.all([
    api.get(VolumeAttributesClass, { name: target.spec.volumeAttributesClassName ?? '' }),
    api.list(StatefulSet, { namespace: claim.namespace }),
    provisions(storageClass, volumeSpecOf(journal)) ? [] : api.list(PersistentVolume),
    ...[...new Set([claim.namespace, copier.namespace])].map((namespace) =>
      api.list(ResourceQuota, { namespace }),
    ),
  ]);
  const spares = volumes.filter(({ status }) => status?.phase === 'Available');
  return { attributesClass, statefulSets, spares, quotas: quotas.flat() };
}
