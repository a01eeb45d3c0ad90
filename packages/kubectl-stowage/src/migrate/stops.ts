import { isTerminating, Pod } from '@stowage/reconcile';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from './run.ts';

export interface Stops {
  /** Ends early if a pod of the namespace has been stopping since the last pause. */
  pause: (ms: number) => Promise<void>;
  end: () => void;
}

/** A move that sees a pod stop need not wait for its grace period, and a pod may take less than one pause for that. */
export function watchStops({ api, claim: { namespace }, signal }: Run): Stops {
  const ended = new AbortController();
  let news = new AbortController();
  const watch = async (): Promise<void> => {
    for await (const { object } of api.watch(Pod, { namespace, resourceVersion: '0', signal: ended.signal }))
      if (isTerminating(object)) news.abort();
  };
  // Without it, a move is only slower.
  watch().catch(() => undefined);
  return {
    async pause(ms) {
      await sleep(ms, undefined, { signal: AbortSignal.any([signal, news.signal]) }).catch(() =>
        signal.throwIfAborted(),
      );
      news = new AbortController();
    },
    end: () => ended.abort(),
  };
}
