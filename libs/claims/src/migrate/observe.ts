import {
  hasFinalizer,
  isTerminating,
  Job,
  Namespace,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StorageClass,
  VolumeAttachment,
  type Api,
} from '@stowage/reconcile';
import { COPYING } from '../core/keys.ts';
import { sharesStorage, storageKeyOf } from '../core/storage.ts';
import { asClaimUser, mountOf, PROTECTION } from '../core/users.ts';
import { nodesHolding } from './attachments.ts';
import type { Journal } from './journal-schema.ts';
import type { Move } from './journal.ts';
import { provisioningFailureOf } from './provisioning-failure.ts';
import { withVolume, type TemporaryClaim } from './removal.ts';
import { refTo } from './temporary.ts';

/** Why a move that is not yet committed should go back. After a failure, its owner does not try the same again. */
export interface Rollback {
  reason: string;
  failed: boolean;
}

/** The Job and the temporary claims. */
interface Copy {
  /** The copy's namespace is gone or going. */
  copyNamespaceGone: boolean;
  source?: PersistentVolumeClaim;
  target?: PersistentVolumeClaim;
  /** The claim that only has the new volume made. */
  provisioning?: PersistentVolumeClaim;
  /** Those three, with their volumes. */
  temporary: readonly TemporaryClaim[];
  job?: Job;
  copyPods: readonly Pod[];
}

/** What takes a list of the whole cluster, or is seldom needed. Each is read only for the steps that it decides. */
interface ClusterFacts {
  /** While a copying pod has no node. */
  nodes?: readonly Node[];
  /** Until the old volume is lent to the Job: the nodes that still hold it. */
  heldBy?: readonly string[];
  /** Before the new volume is filled, committed or discarded: another volume that has its folder. */
  sharesWith?: string;
  /** While the new volume is awaited. */
  storageClass?: StorageClass;
  provisioningFailure?: string;
}

/** All that decides a move's next step. `volume` is the old one. */
export interface MoveState extends Move, Copy, ClusterFacts {
  /** Whichever claim has the name now: the original, its successor, or a stranger. */
  claim?: PersistentVolumeClaim;
  /** The scheduled pods that name the claim, for as long as they can hold it or write to the old volume. */
  users: readonly Pod[];
  /** The claim's namespace is gone or going, so that no claim can be made in it. */
  namespaceGone: boolean;
  newVolume?: PersistentVolume;
  rollback?: Rollback;
  now: number;
}

/** Asks whoever wanted the move whether they still do. */
export type RollbackCheck = (journal: Journal) => Promise<Rollback | undefined>;

/** Reads all from the server. Moves are rare, and no step should rest on a cache. */
export async function observe(api: Api, move: Move, wantsRollback: RollbackCheck): Promise<MoveState> {
  const { journal } = move;
  const [namespace, claim, copy] = await Promise.all([
    api.get(Namespace, { name: journal.claim.namespace }),
    api.get(PersistentVolumeClaim, journal.claim),
    observeCopy(api, journal),
  ]);
  // After the Job, so that nothing which happened before its end is missed.
  const made = copy.temporary.find(({ claim }) => claim === (copy.provisioning ?? copy.target))?.volume;
  const name = 'newVolume' in journal ? journal.newVolume : (journal.target.volume ?? made?.metadata)?.name;
  const [pods, newVolume, rollback] = await Promise.all([
    journal.phase === 'Copying' ||
    (claim?.metadata.uid === journal.claim.uid && hasFinalizer(claim, PROTECTION))
      ? api.list(Pod, { namespace: journal.claim.namespace })
      : [],
    api.get(PersistentVolume, { name: name ?? '' }),
    wantsRollback(journal),
  ]);
  const original = { metadata: { ...journal.claim, resourceVersion: '', creationTimestamp: '' } };
  const users = pods.filter((pod) => pod.spec?.nodeName && mountOf(asClaimUser(pod), original));
  const namespaceGone = !namespace || isTerminating(namespace);
  const state = { ...move, ...copy, claim, users, namespaceGone, newVolume, rollback, now: Date.now() };
  return { ...state, ...(await observeCluster(api, state)) };
}

async function observeCopy(api: Api, journal: Journal): Promise<Copy> {
  const { namespace } = journal.copier;
  // An operator's rights in a namespace go with it.
  const place = await api.get(Namespace, { name: namespace });
  const [source, target, provisioning, job] = await Promise.all([
    place && api.get(PersistentVolumeClaim, refTo('source', journal)),
    place && api.get(PersistentVolumeClaim, refTo('target', journal)),
    journal.target.provisioning && api.get(PersistentVolumeClaim, refTo('new', journal)),
    place && api.get(Job, refTo('job', journal)),
  ]);
  const labels = { matchLabels: { [COPYING]: journal.claim.uid } };
  const [copyPods, temporary] = await Promise.all([
    place ? api.list(Pod, { namespace, labels }) : [],
    Promise.all([source, target, provisioning].flatMap((claim) => (claim ? withVolume(api, claim) : []))),
  ]);
  const copyNamespaceGone = !place || isTerminating(place);
  return { copyNamespaceGone, source, target, provisioning, temporary, job, copyPods };
}

async function observeCluster(api: Api, state: MoveState): Promise<ClusterFacts> {
  const { journal, volume, newVolume, claim, job, copyPods } = state;
  if (journal.phase === 'Returning')
    return newVolume && claim?.status?.phase !== 'Pending' && state.temporary.length === 0
      ? { sharesWith: await otherVolumeOn(api, newVolume, volume) }
      : {};
  if (journal.phase !== 'Copying') return {};
  if (volume.spec?.claimRef?.uid === journal.claim.uid) {
    const [nodes, attachments] = await Promise.all([api.list(Node), api.list(VolumeAttachment)]);
    return { heldBy: nodesHolding(volume, nodes, attachments) };
  }
  if (!newVolume) {
    const asking = state.provisioning ?? state.target;
    return {
      storageClass: await api.get(StorageClass, { name: journal.target.spec.storageClassName ?? '' }),
      provisioningFailure: asking && (await provisioningFailureOf(api, asking)),
    };
  }
  const decisive = !journal.target.volume || job?.status?.completionTime;
  return {
    nodes: copyPods.some(({ spec }) => !spec?.nodeName) ? await api.list(Node) : undefined,
    sharesWith: decisive ? await otherVolumeOn(api, newVolume, volume) : undefined,
  };
}

/** In the same folder or inside it. A volume of a whole share, as for backups, loses nothing by one more folder. */
async function otherVolumeOn(
  api: Api,
  volume: PersistentVolume,
  old: PersistentVolume,
): Promise<string | undefined> {
  const { name } = volume.metadata;
  const key = storageKeyOf(volume);
  const same = (await api.list(PersistentVolume)).filter(
    (other) => other.metadata.name !== name && storageKeyOf(other).startsWith(key),
  );
  return [old, ...same].find((other) => sharesStorage(other, volume))?.metadata.name;
}
