import {
  isTerminating,
  Job,
  Namespace,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  type Api,
} from '@stowage/reconcile';
import { asClaimUser, mountOf } from '../users.ts';
import { COPYING, refTo } from './copy-job.ts';
import type { Journal, Move } from './journal.ts';

/** Why a move that is not yet committed should go back. After a failure, its owner does not try the same again. */
export interface Retreat {
  reason: string;
  failed: boolean;
}

/** All that decides a move's next step. `volume` is the old one. */
export interface Scene extends Move {
  /** Whichever claim has the name now: the original, its successor, or a stranger. */
  claim?: PersistentVolumeClaim;
  /** The scheduled pods that name the claim. */
  users: readonly Pod[];
  /** The claim's namespace is gone or going, so that no claim can be made in it. */
  homeless: boolean;
  source?: PersistentVolumeClaim;
  target?: PersistentVolumeClaim;
  newVolume?: PersistentVolume;
  job?: Job;
  copyPods: readonly Pod[];
  /** Known only while a copying pod has no node. */
  nodes?: readonly Node[];
  retreat?: Retreat;
}

/** Asks whoever wanted the move whether they still do. */
export type Consult = (journal: Journal) => Promise<Retreat | undefined>;

/** Reads all from the server. Moves are rare, and no step should rest on a cache. */
export async function observe(api: Api, move: Move, consult: Consult): Promise<Scene> {
  const { journal } = move;
  const [home, claim, source, target, job] = await Promise.all([
    api.get(Namespace, { name: journal.claim.namespace }),
    api.get(PersistentVolumeClaim, journal.claim),
    api.get(PersistentVolumeClaim, refTo('source', journal)),
    api.get(PersistentVolumeClaim, refTo('target', journal)),
    api.get(Job, refTo('job', journal)),
  ]);
  // After the Job, so that nothing which happened before its end is missed.
  const labels = { matchLabels: { [COPYING]: journal.claim.uid } };
  const newName = 'newVolume' in journal ? journal.newVolume : target?.spec?.volumeName;
  const [pods, copyPods, newVolume, retreat] = await Promise.all([
    api.list(Pod, { namespace: journal.claim.namespace }),
    api.list(Pod, { namespace: journal.copier.namespace, labels }),
    api.get(PersistentVolume, { name: newName ?? '' }),
    consult(journal),
  ]);
  const original = { metadata: { ...journal.claim, resourceVersion: '', creationTimestamp: '' } };
  const users = pods.filter((pod) => pod.spec?.nodeName && mountOf(asClaimUser(pod), original));
  const nodes = newVolume && copyPods.some(({ spec }) => !spec?.nodeName) ? await api.list(Node) : undefined;
  const homeless = !home || isTerminating(home);
  return { ...move, claim, users, homeless, source, target, newVolume, job, copyPods, nodes, retreat };
}
