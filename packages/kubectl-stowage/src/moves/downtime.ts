import {
  asClaimUser,
  isReady,
  isReplaceable,
  mountOf,
  REMINDER,
  templateUses,
  workloadsNaming,
  type Workload,
} from '@stowage/claims';
import {
  Deployment,
  PersistentVolumeClaim,
  Pod,
  poll,
  StatefulSet,
  unlessConflict,
  type KubeObject,
} from '@stowage/reconcile';
import { setTimeout as sleep } from 'node:timers/promises';
import { timeText } from './progress-text.ts';
import type { ClaimRun, Result } from './run.ts';

/** When this run first evicted pods, and which. */
export interface Eviction {
  at: number;
  pods: readonly Pod[];
}

/**
 * Waits until as many pods are ready on the claim as were evicted. Without an `eviction` an earlier run has evicted
 * them, and it goes by the workloads.
 */
export async function awaitWorkload(
  run: ClaimRun,
  eviction: Eviction | undefined,
  patienceSeconds: number,
): Promise<Pick<Result, 'ready' | 'downtimeSeconds'>> {
  const { api, print, show, signal } = run;
  const claim = await api.get(PersistentVolumeClaim, run.claim);
  if (!claim) return {};
  const workloads = (await workloadsNaming(api, claim)).filter((workload) => keepsPodOn(workload, claim));
  for (const workload of workloads.filter(({ type }) => type.kind === StatefulSet.kind))
    await remind(run, workload).catch(() => signal.throwIfAborted());
  const wanted =
    eviction?.pods.filter((pod) => isReady(pod) && isReplaceable(pod)).length ??
    Math.min(workloads.length, 1);
  if (wanted === 0) return {};

  for (const began = performance.now(); performance.now() < began + patienceSeconds * 1000;) {
    const pods = await api.list(Pod, { namespace: run.claim.namespace });
    if (pods.filter((pod) => isReady(pod) && mountOf(asClaimUser(pod), claim)).length >= wanted) {
      const downtimeSeconds = eviction && Math.round((performance.now() - eviction.at) / 100) / 10;
      print(
        `The workload is ready again${downtimeSeconds === undefined ? '' : `, after ${timeText(downtimeSeconds)} of downtime`}.`,
      );
      return { ready: true, downtimeSeconds };
    }
    show('Waiting for the new pods');
    await sleep(Math.min(Math.max((performance.now() - began) / 20, 250), 2000), undefined, { signal });
  }
  print('The new pods are not ready yet.');
  return { ready: false };
}

function keepsPodOn(workload: Workload, claim: KubeObject): boolean {
  const isWanted = workload.replicas !== 0 && templateUses(workload, claim).some(({ use }) => use === 'Idle');
  return isWanted && [StatefulSet.kind, Deployment.kind].includes(workload.type.kind);
}

/** A set that could not create its pod backs off, and no claim wakes it. Any change of the set does. */
async function remind({ api, claim, signal }: ClaimRun, { metadata }: Workload): Promise<void> {
  for (const value of [claim.name, null])
    await poll(signal, async () => {
      const set = await api.get(StatefulSet, metadata);
      const patch = { metadata: { annotations: { [REMINDER]: value } } };
      return set ? api.patch(StatefulSet, set, patch).catch(unlessConflict) : true;
    });
}
