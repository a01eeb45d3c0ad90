import { asClaimUser, graceSecondsOf } from '@stowage/claims';
import { isTerminating, Pod, type KubeObject, type Ref } from '@stowage/reconcile';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from '../run.ts';

const WATCH_AGAIN_MS = 2000;

/** Watches the claims' pods stop, which may take less than one pause between two looks. */
export class Stops {
  /** When the last that was force-deleted has surely stopped. */
  quietAt = 0;
  readonly #run: Run;
  readonly #claims: readonly Required<Ref>[];
  readonly #ended = new AbortController();
  #news = new AbortController();

  /** The claims are of one namespace. */
  constructor(run: Run, claims: readonly Required<Ref>[]) {
    this.#run = run;
    this.#claims = claims;
    void this.#watch();
  }

  /** Ends early if one has been stopping since the last pause. */
  async pause(ms: number): Promise<void> {
    const { signal } = this.#run;
    const either = AbortSignal.any([signal, this.#news.signal]);
    await sleep(ms, undefined, { signal: either }).catch(() => signal.throwIfAborted());
    this.#news = new AbortController();
  }

  end(): void {
    this.#ended.abort();
  }

  async #watch(): Promise<void> {
    const { api } = this.#run;
    const namespace = this.#claims[0]?.namespace ?? '';
    const { signal } = this.#ended;
    while (!signal.aborted) {
      try {
        const list = (await api.read(
          `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods?limit=1`,
        )) as KubeObject;
        const { resourceVersion } = list.metadata;
        for await (const { type, object } of api.watch(Pod, { namespace, resourceVersion, signal }))
          this.#notice(object, type === 'DELETED');
      } catch {
        // The move itself looks at the pods too, and tells if the server is out of reach.
        await sleep(WATCH_AGAIN_MS, undefined, { signal }).catch(() => undefined);
      }
    }
  }

  #notice(pod: Pod, isGone: boolean): void {
    const isUser = asClaimUser(pod).mounts.some(({ claimName }) =>
      this.#claims.some(({ name }) => name === claimName),
    );
    if (!isUser || !(isGone || isTerminating(pod)) || pod.metadata.name.startsWith('stowage-move-')) return;
    if (isGone && pod.status?.containerStatuses?.some(({ state }) => state?.running))
      this.quietAt = Math.max(this.quietAt, Date.now() + graceSecondsOf(pod) * 1000);
    this.#news.abort();
  }
}
