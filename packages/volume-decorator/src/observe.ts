import {
  bytesOf,
  cachedWorkloadsNaming,
  ClaimUsers,
  growLimitOf,
  ownersOf,
  templateUses,
  usersByClaim,
  withGrowLimit,
  Workloads,
  type ClaimUser,
} from '@stowage/claims';
import {
  CSIDriver,
  indexBy,
  isObjectName,
  keyOf,
  Namespace,
  PersistentVolume,
  Pod,
  view,
  VolumeAttachment,
  type Api,
  type Cache,
  type View,
} from '@stowage/reconcile';
import type { ClaimFacts } from './facts/claim-facts.ts';
import { clonesBySource, type Claim } from './facts/claim.ts';
import { mountFailures, provisioningFailures } from './facts/failures.ts';
import { Kubelets } from './facts/node.ts';
import { Classes } from './facts/storage-class.ts';
import { asAttachment, asDriver, Volumes, type Volume } from './facts/volume.ts';
import { moveOf } from './moves.ts';

const Drivers = view(CSIDriver, { project: asDriver });
const Attachments = view(VolumeAttachment, { project: asAttachment });
const Namespaces = view(Namespace, { project: (namespace) => ({ metadata: withGrowLimit(namespace) }) });

const attachmentsByVolume = indexBy(Attachments, ({ volumeName }) => volumeName);
const nodesByLabel = indexBy(Kubelets, ({ labels }) => labels);

/** The views that {@link observe} reads, besides the claims. */
export const observed: readonly View[] = [
  ClaimUsers,
  Volumes,
  Classes,
  Drivers,
  Attachments,
  Kubelets,
  Namespaces,
  provisioningFailures.view,
  mountFailures.view,
  ...Object.values(Workloads),
];

/** Gathers what surrounds a claim. What the cache does not see is not taken for missing. */
export function observe(claim: Claim, cache: Cache, sees: (view: View) => boolean = () => true): ClaimFacts {
  const { metadata, phase, volumeName, className } = claim;
  const namedVolume = volumeName ? cache.get(Volumes, { name: volumeName }) : undefined;
  const volume = phase === 'Bound' ? namedVolume : undefined;
  const storageClass = className ? cache.get(Classes, { name: className }) : undefined;
  const driver = volume ? volume.driver : storageClass?.provisioner;
  // Each subscription keeps its key, so all share one string.
  const key = keyOf(metadata);
  const pods = cache.find(usersByClaim, key);
  const templates = cachedWorkloadsNaming(cache, claim);
  const move = moveOf(claim, cache);
  return {
    ...{ claim, volume, namedVolume, storageClass, move, pods, templates },
    volumeIsGone: false,
    classIsMissing: className !== undefined && sees(Classes) && !storageClass,
    node: volume?.node && sees(Kubelets) ? (cache.find(nodesByLabel, volume.node)[0] ?? 'gone') : undefined,
    isSingleNodeCluster: () => cache.list(Kubelets).length === 1,
    isMoving: sees(Volumes) ? move !== undefined : claim.markedByMove,
    driver: driver ? cache.get(Drivers, { name: driver }) : undefined,
    attachments: phase === 'Bound' && volumeName ? cache.find(attachmentsByVolume, volumeName) : [],
    owners: ownersOf([...pods, ...templates], cache),
    clones: pods.some(({ finished }) => !finished) ? [] : cache.find(clonesBySource, key),
    provisioningError:
      phase === 'Pending' ? provisioningErrorOf(claim, storageClass !== undefined, cache) : undefined,
    mountErrors: volume ? mountErrorsOf(volume, pods, cache) : [],
    growLimitBytes: () => {
      const set = templates.find((one) => templateUses({ ...one, mounts: [], clones: [] }, claim).length > 0);
      const namespace = cache.get(Namespaces, { name: metadata.namespace ?? '' });
      return Number(bytesOf(growLimitOf([claim, set, namespace, storageClass])?.value)) || undefined;
    },
  };
}

/** The binder's complaint about a missing class outlasts the class's creation. */
function provisioningErrorOf({ metadata }: Claim, hasClass: boolean, cache: Cache): string | undefined {
  const isOutdated = (message: string): boolean =>
    hasClass && /^storageclass\S* ".*" not found$/.test(message);
  // An Event's name ends in its time.
  return cache.find(provisioningFailures, metadata.uid).findLast(({ message }) => !isOutdated(message))
    ?.message;
}

function mountErrorsOf(volume: Volume, pods: readonly ClaimUser[], cache: Cache): ClaimFacts['mountErrors'] {
  return pods.flatMap((pod) => {
    const failures = pod.awaitsVolumes ? cache.find(mountFailures, pod.metadata.uid) : [];
    const failure = failures.findLast(({ message }) => message.includes(`volume "${volume.metadata.name}"`));
    return failure ? { pod, message: failure.message } : [];
  });
}

/** The cache of volumes may only be behind that of claims, and `Lost` must not be a false alarm. */
export async function confirmVolume(facts: ClaimFacts, api: Api): Promise<ClaimFacts> {
  const name = facts.claim.volumeName;
  if (facts.namedVolume || !name) return facts;
  // A claim may name what no volume could be called.
  return { ...facts, volumeIsGone: !isObjectName(name) || !(await api.get(PersistentVolume, { name })) };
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
