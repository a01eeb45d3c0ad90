import {
  ApiError,
  builtin,
  type Api,
  controllerOf,
  isTerminating,
  matchesLabels,
  someOf,
  type KubeObject,
  type LabelSelector,
  type Pod,
} from '@stowage/reconcile';
import type { Journal } from '../journal-schema.ts';
import type { MoveState } from '../observe.ts';
import { isFinished, isReady } from '../pod-status.ts';

export interface PodDisruptionBudget extends KubeObject {
  spec?: { selector?: LabelSelector };
  status?: { disruptionsAllowed?: number; expectedPods?: number; desiredHealthy?: number };
}

export const PodDisruptionBudget = builtin<PodDisruptionBudget>(
  'policy/v1',
  'PodDisruptionBudget',
  'poddisruptionbudgets',
);

/** Whether a controller would make the pod again. One that is meant to end, as a Job's is, may only be counted as failed. */
export function isReplaceable(pod: Pod): boolean {
  return controllerOf(pod) !== undefined && pod.spec?.restartPolicy === 'Always' && !isFinished(pod);
}

/** The pods on a home are its user's session, which the user can start again. */
function mayEvict(pod: Pod, { home }: Journal): boolean {
  return home !== undefined || isReplaceable(pod);
}

/** The pods that the move would evict now. The dry run and the eviction must agree on them. */
export function evicteesOf({
  users,
  intent,
  journal,
}: Pick<MoveState, 'users' | 'intent' | 'journal'>): Pod[] {
  return intent.evict ? users.filter((pod) => !isTerminating(pod) && mayEvict(pod, journal)) : [];
}

/** Without a grace period, the pod would be gone from the API before it has stopped. */
export function evict(api: Api, pod: Pod): Promise<void> {
  return api.evict(pod, pod.spec?.terminationGracePeriodSeconds === 0 ? { gracePeriodSeconds: 1 } : {});
}

/** The server's first objection to a dry run. */
export async function evictionRefusalOf(api: Api, pods: readonly Pod[]): Promise<ApiError | undefined> {
  try {
    await Promise.all(pods.map((pod) => evict(api.dryRun, pod)));
    return undefined;
  } catch (error) {
    if (error instanceof ApiError) return error;
    throw error;
  }
}

/**
 * Why the pods cannot all be evicted now, and whether that will last. No successor can start before the last one has
 * gone, so a budget must spare them all at once, which the dry run of each eviction cannot show.
 */
export function whyNotEvict({
  journal,
  users,
  budgets = [],
  unreadyNodes = [],
}: Pick<MoveState, 'journal' | 'users' | 'budgets' | 'unreadyNodes'>):
  { text: string; lasts: boolean } | undefined {
  const pinned = journal.target.placement?.pinned;
  if (pinned)
    return {
      text: `${pinned} sets nodeName, so an evicted pod would be back at once. Stop it yourself`,
      lasts: true,
    };
  const stranded = users.find(({ spec }) => unreadyNodes.includes(spec?.nodeName ?? ''));
  if (stranded)
    return {
      text: `node ${String(stranded.spec?.nodeName)} is not Ready, so pod ${stranded.metadata.name} may run on`,
      lasts: false,
    };
  const pods = users.filter((pod) => !isTerminating(pod));
  const lone = pods.filter((pod) => !mayEvict(pod, journal));
  if (lone.length > 0) {
    const names = lone.map((pod) => `pod ${pod.metadata.name}${isFinished(pod) ? ' (finished)' : ''}`);
    return {
      text: `nothing is sure to make ${someOf(names)} again, so stop or delete that yourself`,
      lasts: true,
    };
  }

  for (const { metadata, spec, status } of budgets) {
    const { disruptionsAllowed = 0, expectedPods = 0, desiredHealthy = 0 } = status ?? {};
    const covered = pods.filter((pod) => spec?.selector && matchesLabels(pod, spec.selector));
    // A budget that is spent may also shield a pod that is not ready.
    const needed = Math.max(covered.filter(isReady).length, Math.min(covered.length, 1));
    if (needed > disruptionsAllowed)
      return {
        text: `disruption budget ${metadata.name} allows ${disruptionsAllowed} evictions, and the move needs ${needed} at once`,
        lasts: expectedPods > 0 && needed > expectedPods - desiredHealthy,
      };
  }
  return undefined;
}
