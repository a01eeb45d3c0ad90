import {
  ConflictError,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  StatefulSet,
  StorageClass,
  type Api,
} from '@stowage/reconcile';
import { classNameOf, specOf, type ClaimSpec } from '../spec.ts';
import { pointsAt } from '../volumes.ts';
import { admissionProblem } from './checks/admission.ts';
import { obstacleTo, provisions, type Prospect } from './checks/obstacles.ts';
import { ResourceQuota } from './checks/quota.ts';
import { taintsAround } from './checks/topology.ts';
import { DEFAULT_COPY_IMAGE, DEFAULT_DEADLINE_SECONDS, type Copier } from './copier.ts';
import { HOLD, JOURNAL, MIGRATED_FROM, MIGRATING, moveKeyOf, type Journal, type Move } from './journal.ts';
import { heritageOf } from './successor.ts';

interface MoveRequest {
  claim: PersistentVolumeClaim;
  /** Without a class, the claim keeps its own. */
  spec: ClaimSpec;
  /** For the new claim, beyond those that it inherits. */
  annotations?: Record<string, string>;
  copier: Copier;
  owner?: Journal['owner'];
}

/** Works out a move and checks all that can be known beforehand, on live reads. It writes nothing. */
export async function planMove(api: Api, request: MoveRequest): Promise<Move | { refusal: string }> {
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
      refusal: 'it is not bound to a volume, so there is nothing to copy. Delete it to get a new one',
    };

  const className = request.spec.storageClassName ?? classNameOf(claim);
  const storageClass = await api.get(StorageClass, { name: className });
  const nodes = await api.list(Node);
  const spec = { ...request.spec, storageClassName: className };
  const found = { claim, volume, storageClass, nodes };
  const journal = journalFor({ ...request, spec }, found);
  const prospect = { ...found, journal, ...(await surroundings(api, journal, storageClass)) };
  const refusal = obstacleTo(prospect) ?? (await admissionProblem(api, journal));
  return refusal ? { refusal } : { volume, journal };
}

/** The first write of a move. From here on the journal drives it, and the old volume outlives any claim. */
export async function openMove(api: Api, { volume, journal }: Move): Promise<Move> {
  const opened = await api.patch(PersistentVolume, volume, {
    metadata: {
      labels: { [MIGRATING]: moveKeyOf(journal.claim), [MIGRATED_FROM]: null },
      annotations: { [JOURNAL]: JSON.stringify(journal) },
      finalizers: [...new Set([...(volume.metadata.finalizers ?? []), HOLD])],
    },
    spec: { persistentVolumeReclaimPolicy: 'Retain' },
  });
  return { volume: opened, journal };
}

function journalFor(
  { claim, spec, annotations, copier, owner }: MoveRequest,
  { volume, storageClass, nodes }: Pick<Prospect, 'volume' | 'storageClass' | 'nodes'>,
): Journal {
  const { namespace = '', name, uid } = claim.metadata;
  const { image = DEFAULT_COPY_IMAGE, deadlineSeconds = DEFAULT_DEADLINE_SECONDS } = copier;
  return {
    version: 1,
    phase: 'Copying',
    claim: { namespace, name, uid, ...heritageOf(claim), spec: specOf(claim) },
    reclaimPolicy: volume.spec?.persistentVolumeReclaimPolicy ?? 'Retain',
    target: { spec, annotations, reclaimPolicy: storageClass?.reclaimPolicy ?? 'Retain' },
    copier: {
      namespace: copier.namespace,
      image,
      deadlineSeconds: Math.ceil(deadlineSeconds),
      tolerates: taintsAround(volume, nodes),
    },
    owner,
  };
}

async function surroundings(
  api: Api,
  { claim, target, copier }: Journal,
  storageClass: StorageClass | undefined,
): Promise<Pick<Prospect, 'statefulSets' | 'quotas' | 'spares'>> {
  const [statefulSets, volumes, ...quotas] = await Promise.all([
    api.list(StatefulSet, { namespace: claim.namespace }),
    provisions(storageClass, target.spec) ? [] : api.list(PersistentVolume),
    ...[...new Set([claim.namespace, copier.namespace])].map((namespace) =>
      api.list(ResourceQuota, { namespace }),
    ),
  ]);
  const spares = volumes.filter(({ status }) => status?.phase === 'Available');
  return { statefulSets, spares, quotas: quotas.flat() };
}
