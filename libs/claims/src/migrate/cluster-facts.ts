import {
  conditionOf,
  Node,
  PersistentVolume,
  StorageClass,
  VolumeAttachment,
  type Api,
  type Pod,
} from '@stowage/reconcile';
import { sharesStorage, storageKeyOf } from '../core/storage.ts';
import { nodesHolding } from './attachments.ts';
import { evictionRefusalOf, evicteesOf, PodDisruptionBudget } from './checks/eviction.ts';
import { lastEventOf } from './events.ts';
import { isLive } from './journal-schema.ts';
import { isLocked, isUnbound } from './lock.ts';
import type { MoveState } from './observe.ts';
import { hasEnded, hasStarted, isReady } from './pod-status.ts';
import { isVerified } from './pods/mend.ts';

/** What takes a list of the whole cluster, or is seldom needed. Each is read only for the steps that it decides. */
export interface ClusterFacts {
  /** When the new volume appears, and while a copying pod has no node. */
  nodes?: readonly Node[];
  /** Of those that run the copy, or a pod that is to be evicted. */
  unreadyNodes?: readonly string[];
  /** Until the old volume leaves the claim: the nodes that still hold it, the sender's aside. */
  heldBy?: readonly string[];
  /** Before the lock, for an eviction. */
  budgets?: readonly PodDisruptionBudget[];
  /** When pods are due to be evicted: why the server would refuse. */
  evictionRefusal?: string;
  /** Before the new volume is filled, committed or discarded: another volume that has its folder. */
  sharesWith?: string;
  /** While the new volume is awaited. */
  storageClass?: StorageClass;
  provisioningFailure?: string;
  /** While the sender is awaited: the driver's refusal to mount the old volume. */
  mountFailure?: string;
}

export async function observeCluster(api: Api, state: MoveState): Promise<ClusterFacts> {
  const { journal, volume, newVolume, claim, sender, receiver, users } = state;
  const isDue =
    isLocked(state) || (journal.phase === 'Copying' && (!isLive(journal) || (sender && isReady(sender))));
  const evictees = isDue ? evicteesOf(state) : [];
  const locks = evictees.length > 0 && !isLocked(state);
  const running = [sender, receiver].flatMap((pod) => (pod && !hasEnded(pod) ? pod : []));
  const aboutPods = {
    unreadyNodes: await unreadyNodesOf(api, locks ? [...running, ...users] : running),
    budgets: locks ? await api.list(PodDisruptionBudget, { namespace: journal.claim.namespace }) : undefined,
    evictionRefusal: (await evictionRefusalOf(api, evictees))?.message,
  };
  if (journal.phase === 'Copying')
    return { ...aboutPods, ...(await aboutOldVolume(api, state)), ...(await aboutNewVolume(api, state)) };
  const disposes =
    journal.phase === 'Returning' && claim?.status?.phase !== 'Pending' && state.temporary.length === 0;
  return {
    ...aboutPods,
    sharesWith: newVolume && disposes ? await otherVolumeOn(api, newVolume, volume) : undefined,
  };
}

/** The names of the pods' nodes that are gone, or not Ready. */
async function unreadyNodesOf(api: Api, pods: readonly Pod[]): Promise<string[]> {
  const names = [...new Set(pods.flatMap(({ spec }) => spec?.nodeName ?? []))];
  const lists = await Promise.all(names.map((name) => api.list(Node, { fields: { 'metadata.name': name } })));
  return names.filter((_, i) => !lists[i]?.some((node) => conditionOf(node, 'Ready')?.status === 'True'));
}

async function aboutOldVolume(api: Api, state: MoveState): Promise<ClusterFacts> {
  const { journal, volume, sender, users } = state;
  if (sender && !hasStarted(sender)) {
    const reason = journal.claim.spec.volumeMode === 'Block' ? 'FailedMapVolume' : 'FailedMount';
    const message = await lastEventOf(api, sender, reason);
    // Not a mere wait, and not of the Secret.
    const isRefusal = message?.includes(`failed for volume "${volume.metadata.name}"`);
    return {
      mountFailure: isRefusal ? `the sender cannot mount the old volume: ${String(message)}` : undefined,
    };
  }
  if (users.length > 0 || isUnbound(state) || (isLive(journal) && !isLocked(state))) return {};
  const [nodes, attachments] = await Promise.all([api.list(Node), api.list(VolumeAttachment)]);
  return { heldBy: nodesHolding(volume, nodes, attachments, sender?.spec?.nodeName) };
}

async function aboutNewVolume(api: Api, state: MoveState): Promise<ClusterFacts> {
  const { journal, volume, newVolume, job, copyPods } = state;
  if (!newVolume) {
    const asking = state.provisioning ?? state.target;
    return {
      storageClass: await api.get(StorageClass, { name: journal.target.spec.storageClassName ?? '' }),
      provisioningFailure: asking && (await lastEventOf(api, asking, 'ProvisioningFailed')),
    };
  }
  const isNew = !journal.target.volume;
  const aboutToLock = !journal.copier.pods && !isLocked(state) && state.users.length === 0;
  const isUnplaced = isNew || aboutToLock || copyPods.some(({ spec }) => !spec?.nodeName);
  const decisive = isNew || job?.status?.completionTime !== undefined || isVerified(state);
  return {
    nodes: isUnplaced ? await api.list(Node) : undefined,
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
