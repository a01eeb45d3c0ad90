import type { ClaimUser } from '@stowage/claims';
import { isTerminating } from '@stowage/reconcile';
import { some } from '../decisions/text.ts';

/** `pods a (on node-1, finished), b (not scheduled)` */
export function somePods(pods: readonly ClaimUser[]): string {
  return some('pod', pods.map(describe));
}

function describe(pod: ClaimUser): string {
  const notes = [
    pod.nodeName === undefined ? 'not scheduled' : `on ${pod.nodeName}`,
    pod.finished && 'finished',
    isTerminating(pod) && 'terminating',
  ];
  return `${pod.metadata.name} (${notes.filter(Boolean).join(', ')})`;
}
