import {
  cachedWorkloadsNaming,
  ClaimUsers,
  ownersOf,
  usersByClaim,
  Workloads,
  type ClaimUser,
} from '@stowage/claims';
import {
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
  type View,
} from '@stowage/reconcile';
import type { ClaimFacts } from './facts/claim-facts.ts';
import type { Claim } from './facts/claim.ts';
import { Kubelets } from './facts/node.ts';
import { asAttachment, asDriver, Volumes } from './facts/volume.ts';
import { moveOf } from './moves.ts';

const Classes = view(StorageClass, { metadataOnly: true });
const Drivers = view(CSIDriver, { project: asDriver });
const Attachments = view(VolumeAttachment, { project: asAttachment });

const attachmentsByVolume = indexBy(Attachments, ({ volumeName }) => volumeName);
const nodesByLabel = indexBy(Kubelets, ({ labels }) => labels);

/** The views that {@link observe} reads. */
export const observed: readonly View[] = [
  ClaimUsers,
  Volumes,
  Classes,
  Drivers,
  Attachments,
  Kubelets,
  ...Object.values(Workloads),
];

/** Gathers what surrounds a claim. What the cache does not see is not taken for missing. */
export function observe(claim: Claim, cache: Cache, sees: (view: View) => boolean = () => true): ClaimFacts {
  // A pending claim may name a volume that is another's.
  const name = claim.phase === 'Pending' ? undefined : claim.volumeName;
  const volume = name ? cache.get(Volumes, { name }) : undefined;
  // Each subscription keeps its key, so all share one string.
  const key = keyOf(claim.metadata);
  const pods = cache.find(usersByClaim, key);
  const templates = cachedWorkloadsNaming(cache, claim);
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
export async function confirmVolume(facts: ClaimFacts, api: Api): Promise<ClaimFacts> {
  const { phase, volumeName: name } = facts.claim;
  if (facts.volume || !name || phase !== 'Bound') return facts;
  return { ...facts, volumeIsGone: (await api.get(PersistentVolume, { name })) === undefined };
}

/** A lagging watch may still show a pod of an earlier claim of this name, which must not enter this one's history. */
export async function withoutStalePods(facts: ClaimFacts, api: Api): Promise<ClaimFacts> {
  const pods: ClaimUser[] = [];
  for (const pod of facts.pods) {
    const { creationTimestamp, uid } = pod.metadata;
    const newer = creationTimestamp > facts.claim.metadata.creationTimestamp;
    if (newer || (await api.get(Pod, pod.metadata))?.metadata.uid === uid) pods.push(pod);
  }
  return { ...facts, pods };
}
