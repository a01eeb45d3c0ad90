import {
  hasFinalizer,
  isTerminating,
  Job,
  keyOf,
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  type Api,
} from '@stowage/reconcile';
import { COPYING } from '../core/keys.ts';
import { asClaimUser, mountOf, PROTECTION } from '../core/users.ts';
import { observeCluster, type ClusterFacts } from './cluster-facts.ts';
import { isLive, type Journal } from './journal-schema.ts';
import type { Stage } from './companions.ts';
import { claimOf, type Move } from './journal.ts';
import { withVolume, type TemporaryClaim } from './removal.ts';
import { refTo, targetPartOf } from './temporary.ts';

/** Why a move that is not yet committed should go back. After a failure, its owner does not try the same again. */
export interface Rollback {
  reason: string;
  failed: boolean;
}

/** What whoever wanted the move wants now. */
export interface Intent {
  rollback?: Rollback;
  /** The claim's pods may be evicted. */
  evict?: boolean;
  /** Why they are not to be yet. It counts only until the lock. */
  hold?: string;
  /** When a pod that was seen to be force-deleted has surely stopped. Only a watch can see that of one that was stopping. */
  quietAt?: number;
  /** How far the slowest of the move's companions is. */
  companions?: Stage;
}

/** What the move has created. */
interface Copy {
  /** The copy's namespace is gone or going. */
  copyNamespaceGone: boolean;
  source?: PersistentVolumeClaim;
  /** The claim that is filled. */
  target?: PersistentVolumeClaim;
  /** The claim that only has the new volume made. */
  provisioning?: PersistentVolumeClaim;
  /** Those three, with their volumes. */
  temporary: readonly TemporaryClaim[];
  job?: Job;
  sender?: Pod;
  receiver?: Pod;
  /** Those two, and the Job's. */
  copyPods: readonly Pod[];
}

/** All that decides a move's next step. `volume` is the old one. */
export interface MoveState extends Move, Copy, ClusterFacts {
  /** Whichever claim has the name now: the original, its successor, or a stranger. */
  claim?: PersistentVolumeClaim;
  /** The workload's scheduled pods that name the claim, for as long as they can hold it or write to the old volume. */
  users: readonly Pod[];
  /** The claim's namespace is gone or going, so that no claim can be made in it. */
  namespaceGone: boolean;
  newVolume?: PersistentVolume;
  intent: Intent;
  now: number;
}

/** Reads all from the server. Moves are rare, and no step should rest on a cache. */
export async function observe(
  api: Api,
  move: Move,
  intentFor: (journal: Journal) => Promise<Intent>,
): Promise<MoveState> {
  const { journal } = move;
  const [namespace, claim, copy] = await Promise.all([
    api.get(Namespace, { name: journal.claim.namespace }),
    api.get(PersistentVolumeClaim, journal.claim),
    observeCopy(api, journal),
  ]);
  // After the copy, so that nothing which happened before its end is missed.
  const made = copy.temporary.find(({ claim }) => claim === (copy.provisioning ?? copy.target))?.volume;
  const name = 'newVolume' in journal ? journal.newVolume : (journal.target.volume ?? made?.metadata)?.name;
  const isHeld = claim?.metadata.uid === journal.claim.uid && hasFinalizer(claim, PROTECTION);
  const [pods, newVolume, intent] = await Promise.all([
    journal.phase === 'Copying' || isHeld ? api.list(Pod, { namespace: journal.claim.namespace }) : [],
    made && made.metadata.name === name ? made : api.get(PersistentVolume, { name: name ?? '' }),
    intentFor(journal),
  ]);
  const users = pods.filter(
    (pod) =>
      pod.spec?.nodeName &&
      pod.metadata.name !== refTo('sender', journal).name &&
      mountOf(asClaimUser(pod), claimOf(journal)),
  );
  const namespaceGone = !namespace || isTerminating(namespace);
  const state = { ...move, ...copy, claim, users, namespaceGone, newVolume, intent, now: Date.now() };
  return { ...state, ...(await observeCluster(api, state)) };
}

async function observeCopy(api: Api, journal: Journal): Promise<Copy> {
  const { namespace } = refTo('job', journal);
  // An operator's rights in a namespace go with it. The claim's own is the caller's to look at.
  const place = namespace === journal.claim.namespace ? 'own' : await api.get(Namespace, { name: namespace });
  const labels = { matchLabels: { [COPYING]: journal.claim.uid } };
  // A move that began live has had pods beside the claim.
  const places = new Set([place && namespace, journal.target.provisioning && journal.claim.namespace]);
  const [source, target, provisioning, job] = await Promise.all([
    place && !isLive(journal) ? api.get(PersistentVolumeClaim, refTo('source', journal)) : undefined,
    place && api.get(PersistentVolumeClaim, refTo(targetPartOf(journal), journal)),
    journal.target.provisioning && api.get(PersistentVolumeClaim, refTo('new', journal)),
    place && !journal.copier.pods ? api.get(Job, refTo('job', journal)) : undefined,
  ]);
  const [temporary, ...lists] = await Promise.all([
    Promise.all([source, target, provisioning].flatMap((claim) => (claim ? withVolume(api, claim) : []))),
    ...[...places].flatMap((name) => (name ? api.list(Pod, { namespace: name, labels }) : [])),
  ]);
  const copyPods = lists.flat();
  const [sender, receiver] = (['sender', 'receiver'] as const).map((part) =>
    copyPods.find(({ metadata }) => keyOf(metadata) === keyOf(refTo(part, journal))),
  );
  const copyNamespaceGone = place !== 'own' && (!place || isTerminating(place));
  return { copyNamespaceGone, source, target, provisioning, temporary, job, sender, receiver, copyPods };
}
