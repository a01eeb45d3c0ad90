import {
  hasFinalizer,
  isTerminating,
  Job,
  keyOf,
  Namespace,
  PersistentVolumeClaim,
  Pod,
  type Api,
  type KubeObject,
  type Ref,
} from '@stowage/reconcile';
import { COPYING, FOR_CLAIM, MOVE_FINALIZER } from '../core/keys.ts';
import { pointsAt } from '../core/volumes.ts';
import { liveMove } from './journal.ts';
import { nextRemoval, withVolume, type Removal } from './removal.ts';

/** Selects what moves create. */
export const TEMPORARY = { matchExpressions: [{ key: COPYING, operator: 'Exists' as const }] };

/** The `namespace/name` of the claim for whose move the object was created, or is held. */
export function movedClaimOf(object: KubeObject): string | undefined {
  const { name, labels, annotations } = object.metadata;
  // A copy of such an object, under a name of a person's choice, is theirs.
  if (labels?.[COPYING] && name.includes(labels[COPYING])) return annotations?.[FOR_CLAIM];
  return hasFinalizer(object, MOVE_FINALIZER) ? keyOf(object.metadata) : undefined;
}

/**
 * The next step against what the claim's ended moves have left, if anything. A create has no guard, so a process that
 * stalled can make a Job, a pod or a claim long after another has ended the move.
 */
export async function nextLeftover(
  api: Api,
  ref: Required<Ref>,
  copyNamespace: string,
): Promise<Removal | 'wait' | undefined> {
  // Rights in a namespace go with it.
  const places = (await api.get(Namespace, { name: copyNamespace })) ? [copyNamespace] : [];
  const everywhere = [...new Set([ref.namespace, ...places])].map((namespace) => ({
    namespace,
    labels: TEMPORARY,
  }));
  const [claim, jobs, claims, pods] = await Promise.all([
    api.get(PersistentVolumeClaim, ref),
    places.length > 0 ? api.list(Job, { namespace: copyNamespace, labels: TEMPORARY }) : [],
    Promise.all(everywhere.map((place) => api.list(PersistentVolumeClaim, place))),
    Promise.all(everywhere.map((place) => api.list(Pod, place))),
  ]);
  // Last, so that a move which has just begun is not taken for an ended one.
  if (await liveMove(api, ref)) return undefined;
  if (claim && hasFinalizer(claim, MOVE_FINALIZER)) {
    // A claim without its volume has lost the journal in mid-move. Its name must not go to an empty claim.
    const { volume } = await withVolume(api, claim);
    return volume && pointsAt(volume, claim) ? { name: 'removeFinalizer', claim } : undefined;
  }

  const isLeftover = (object: KubeObject): boolean => movedClaimOf(object) === keyOf(ref);
  const temporary = await Promise.all(
    claims
      .flat()
      .filter(isLeftover)
      .map((each) => withVolume(api, each)),
  );
  const unfinished = temporary.some(
    ({ claim }) => !isTerminating(claim) || hasFinalizer(claim, MOVE_FINALIZER),
  );
  const remains = { jobs: jobs.filter(isLeftover), pods: pods.flat().filter(isLeftover), claims: temporary };
  return nextRemoval(remains) ?? (unfinished ? 'wait' : undefined);
}
