import { asClaimUser, isReady, mountOf } from '@stowage/claims';
import { PersistentVolumeClaim, Pod } from '@stowage/reconcile';
import { setTimeout as sleep } from 'node:timers/promises';
import { timeText } from './progress-text.ts';
import type { Run } from './run.ts';

const PATIENCE_MS = 120_000;
const LOOK_MS = 250;

/** When this run first evicted pods, and how many of them were ready. */
export interface Eviction {
  at: number;
  ready: number;
}

/** Waits until as many pods are ready again. Resolves to the seconds since the eviction, unless they take too long. */
export async function measureDowntime(
  { api, claim: ref, print, show, signal }: Run,
  { at, ready }: Eviction,
): Promise<number | undefined> {
  const claim = await api.get(PersistentVolumeClaim, ref);
  for (const giveUpAt = performance.now() + PATIENCE_MS; claim && performance.now() < giveUpAt;) {
    const pods = await api.list(Pod, { namespace: ref.namespace });
    const seconds = Math.round((performance.now() - at) / 100) / 10;
    if (pods.filter((pod) => isReady(pod) && mountOf(asClaimUser(pod), claim)).length >= ready) {
      print(`The workload is ready again, after ${timeText(seconds)} of downtime.`);
      return seconds;
    }
    show('Waiting for the new pods');
    await sleep(LOOK_MS, undefined, { signal });
  }
  print('The new pods are not ready yet.');
  return undefined;
}
