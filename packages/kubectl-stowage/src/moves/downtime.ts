import { asClaimUser, isReady, isReplaceable, mountOf, REMINDER } from '@stowage/claims';
import {
  controllerOf,
  PersistentVolumeClaim,
  Pod,
  poll,
  StatefulSet,
  unlessConflict,
} from '@stowage/reconcile';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from '../run.ts';
import { timeText } from './progress-text.ts';
import type { ClaimRun } from './run.ts';

/** When this run first evicted pods, and which. */
export interface Eviction {
  at: number;
  pods: readonly Pod[];
}

/** A set that could not create its pod backs off, and no claim wakes it. Any change of the set does. */
export async function remindStatefulSets({ api, signal }: Run, { pods }: Eviction): Promise<void> {
  for (const pod of pods) {
    const { kind, name = '' } = controllerOf(pod) ?? {};
    const ref = { namespace: pod.metadata.namespace, name };
    for (const value of kind === StatefulSet.kind ? [pod.metadata.name, null] : []) {
      const patch = { metadata: { annotations: { [REMINDER]: value } } };
      await poll(signal, async () => {
        const set = await api.get(StatefulSet, ref);
        return set ? api.patch(StatefulSet, set, patch).catch(unlessConflict) : true;
      });
    }
  }
}

/**
 * Waits until as many pods are ready again, unless none was or will be. Resolves to the seconds since the eviction,
 * which are absent if that takes too long.
 */
export async function measureDowntime(
  { api, claim: ref, print, show, signal }: ClaimRun,
  { at, pods: evicted }: Eviction,
  patienceSeconds: number,
): Promise<{ seconds?: number } | undefined> {
  const ready = evicted.filter((pod) => isReady(pod) && isReplaceable(pod)).length;
  const claim = await api.get(PersistentVolumeClaim, ref);
  if (ready === 0 || !claim) return undefined;
  for (const began = performance.now(); performance.now() < began + patienceSeconds * 1000;) {
    const pods = await api.list(Pod, { namespace: ref.namespace });
    const seconds = Math.round((performance.now() - at) / 100) / 10;
    if (pods.filter((pod) => isReady(pod) && mountOf(asClaimUser(pod), claim)).length >= ready) {
      print(`The workload is ready again, after ${timeText(seconds)} of downtime.`);
      return { seconds };
    }
    show('Waiting for the new pods');
    await sleep(Math.min(Math.max((performance.now() - began) / 20, 250), 2000), undefined, { signal });
  }
  print('The new pods are not ready yet.');
  return {};
}
