import {
  ClaimUsers,
  splitOrdinal,
  usersByClaim,
  Workloads,
  type ClaimUser,
  type Workload,
} from '@stowage/claims';
import {
  controllerOf,
  CSIDriver,
  indexBy,
  keyOf,
  PersistentVolume,
  Pod,
  StorageClass,
  view,
  VolumeAttachment,
  type Api,
  type Cache,
  type KubeObject,
  type View,
} from '@stowage/reconcile';
import type { Claim } from './facts/claim.ts';
import { Kubelets } from './facts/node.ts';
import type { Situation } from './facts/situation.ts';
import { asAttachment, asDriver, Volumes } from './facts/volume.ts';
import { moveOf } from './moves.ts';

const Classes = view(StorageClass, { metadataOnly: true });
const Drivers = view(CSIDriver, { project: asDriver });
const Attachments = view(VolumeAttachment, { project: asAttachment });
const workloadViews = Object.values(Workloads);

const attachmentsByVolume = indexBy(Attachments, ({ volumeName }) => volumeName);
const nodesByLabel = indexBy(Kubelets, ({ labels }) => labels);
const setsByStem = indexBy(Workloads.StatefulSet, ({ metadata: { namespace }, claimTemplates }) =>
  claimTemplates?.stems.map((name) => keyOf({ namespace, name })),
);
const workloadsByClaim = workloadViews.map((workloads) =>
  indexBy(workloads, ({ metadata: { namespace }, mounts }) =>
    mounts.map(({ claimName }) => keyOf({ namespace, name: claimName })),
  ),
);

/** The views that {@link observe} reads. */
export const observed: readonly View[] = [
  ClaimUsers,
  Volumes,
  Classes,
  Drivers,
  Attachments,
  Kubelets,
  ...workloadViews,
];

/** Gathers what surrounds a claim. What the cache does not see is not taken for missing. */
export function observe(claim: Claim, cache: Cache, sees: (view: View) => boolean = () => true): Situation {
  // A pending claim may name a volume that is another's.
  const name = claim.phase === 'Pending' ? undefined : claim.volumeName;
  const volume = name ? cache.get(Volumes, { name }) : undefined;
  // Each subscription keeps its key, so all share one string.
  const key = keyOf(claim.metadata);
  const pods = cache.find(usersByClaim, key);
  const templates = [
    ...workloadsByClaim.flatMap((index) => cache.find(index, key)),
    ...setsNaming(claim, cache),
  ];
  const awaitedClass = claim.phase === 'Pending' && !claim.volumeName ? claim.className : undefined;
  const move = moveOf(claim, cache);
  return {
    claim,
    volume,
    volumeIsGone: false,
    classIsMissing:
      awaitedClass !== undefined && sees(Classes) && !cache.get(Classes, { name: awaitedClass }),
    nodeIsGone:
      volume?.node !== undefined && sees(Kubelets) && cache.find(nodesByLabel, volume.node).length === 0,
    isMoving: sees(Volumes) ? move !== undefined : claim.markedByMove,
    move,
    driver: volume?.driver ? cache.get(Drivers, { name: volume.driver }) : undefined,
    attachments: name ? cache.find(attachmentsByVolume, name) : [],
    pods,
    templates,
    owners: ownersOf([...pods, ...templates], cache),
  };
}

/** The cache of volumes may only be behind that of claims, and `Lost` must not be a false alarm. */
export async function confirmVolume(situation: Situation, api: Api): Promise<Situation> {
  const { phase, volumeName: name } = situation.claim;
  if (situation.volume || !name || phase !== 'Bound') return situation;
  return { ...situation, volumeIsGone: (await api.get(PersistentVolume, { name })) === undefined };
}

/** A lagging watch may still show a pod of an earlier claim of this name, which must not enter this one's history. */
export async function withoutStalePods(situation: Situation, api: Api): Promise<Situation> {
  const pods: ClaimUser[] = [];
  for (const pod of situation.pods) {
    const { creationTimestamp, uid } = pod.metadata;
    const newer = creationTimestamp > situation.claim.metadata.creationTimestamp;
    if (newer || (await api.get(Pod, pod.metadata))?.metadata.uid === uid) pods.push(pod);
  }
  return { ...situation, pods };
}

function setsNaming({ metadata: { namespace, name } }: Claim, cache: Cache): Workload[] {
  const stem = splitOrdinal(name)?.stem;
  return stem ? cache.find(setsByStem, keyOf({ namespace, name: stem })) : [];
}

function ownersOf(objects: readonly KubeObject[], cache: Cache): Map<string, Workload> {
  const owners = new Map<string, Workload>();
  const climb = (object: KubeObject): void => {
    const reference = controllerOf(object);
    if (!reference || owners.has(reference.uid)) return;
    const workloads = workloadViews.find(({ of }) => of.kind === reference.kind);
    const owner =
      workloads && cache.get(workloads, { namespace: object.metadata.namespace, name: reference.name });
    // The UID rules out a successor of the same name, and another group's kind of the same name.
    if (owner?.metadata.uid !== reference.uid) return;
    owners.set(reference.uid, owner);
    climb(owner);
  };
  objects.forEach(climb);
  return owners;
}
