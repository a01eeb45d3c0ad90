import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { Client } from '../client/client.ts';
import { messageOf } from '../client/errors.ts';
import { pause } from '../client/pause.ts';
import type { Log } from '../controller/log.ts';
import { Lease } from '../kinds/builtin.ts';
import { microTimestamp, type Ref } from '../kinds/object.ts';
import type { Api } from '../writes/api.ts';
import { ConflictError } from '../writes/errors.ts';
import { GuardedApi } from '../writes/guarded-api.ts';
import { Recent } from '../writes/recent.ts';

/** Which Lease elects the one process that works. */
export interface ElectionOptions {
  name: string;
  /** Default: the pod's, or that of the kubeconfig's context. */
  namespace?: string;
  /** How long a standby waits for a silent leader. Default: 15. A leader stops writing after two thirds of it. */
  leaseSeconds?: number;
}

/** Lease election, compatible with Go's. All times are taken from this process's own monotonic clock. */
export class Election {
  /** Why the last attempt on the Lease failed, if it did. */
  problem: string | undefined;
  readonly #identity = `${hostname()}_${randomUUID()}`;
  readonly #client: Client;
  readonly #log: Log;
  readonly #ref: Ref;
  readonly #seconds: number;
  #seen = { version: '', at: 0 };
  #deadline = -Infinity;

  constructor({ name, namespace, leaseSeconds = 15 }: ElectionOptions, client: Client, log: Log) {
    this.#client = client;
    this.#ref = { name, namespace: namespace ?? client.namespace };
    if (!this.#ref.namespace)
      throw new Error('Outside a pod, leader election needs --leader-election-namespace');
    this.#log = log.with({ lease: `${this.#ref.namespace}/${name}` });
    this.#seconds = leaseSeconds;
  }

  /** The milliseconds for which no other process can take the lease, with a margin. */
  readonly fence = (): number => this.#deadline - performance.now();

  /** Resolves to `true` when this process leads, or to `false` when the signal aborts. */
  async acquire(signal: AbortSignal): Promise<boolean> {
    this.#log.info('Waiting for the lease');
    while (!signal.aborted) {
      if ((await this.#claim(signal)) === 'ours') {
        this.#log.info('Leading');
        return true;
      }
      await pause(this.#share(1 / 15), signal);
    }
    return false;
  }

  /** Renews until the signal aborts. Rejects if the lease is lost. */
  async hold(signal: AbortSignal): Promise<void> {
    for (;;) {
      await pause(Math.min(this.#share(2 / 15), this.fence()), signal);
      if (signal.aborted) return;
      if (this.fence() <= 0 || (await this.#claim(signal, this.fence())) === 'theirs') {
        this.#deadline = -Infinity;
        throw new Error(`Lost the lease ${String(this.#ref.namespace)}/${this.#ref.name}`);
      }
    }
  }

  /** Lets a standby take over at once. Call only when no write can still be on its way. */
  async release(): Promise<void> {
    if (this.fence() <= 0) return;
    this.#deadline = -Infinity;
    await this.#attempt(this.#share(2 / 15), undefined, async (api) => {
      const lease = await api.get(Lease, this.#ref);
      if (lease?.spec?.holderIdentity === this.#identity)
        await api.patch(Lease, lease, { spec: { holderIdentity: '' } });
    });
  }

  #claim(signal: AbortSignal, withinMs = Infinity): Promise<'ours' | 'theirs' | undefined> {
    return this.#attempt(Math.min(withinMs, this.#share(1 / 3)), signal, async (api) => {
      const lease = await api.get(Lease, this.#ref);
      if (lease && this.#heldByAnother(lease)) return 'theirs';

      // From when the renewal was sent: a standby may start its clock at any moment after that.
      const sent = performance.now();
      const spec = this.#specAfter(lease);
      await (lease ? api.patch(Lease, lease, { spec }) : api.create(Lease, { metadata: this.#ref, spec }));
      this.#deadline = sent + this.#share(2 / 3);
      return 'ours';
    });
  }

  #heldByAnother({ metadata, spec }: Lease): boolean {
    if (metadata.resourceVersion !== this.#seen.version) {
      this.#seen = { version: metadata.resourceVersion, at: performance.now() };
    }
    if (!spec?.holderIdentity || spec.holderIdentity === this.#identity) return false;
    return performance.now() - this.#seen.at < (spec.leaseDurationSeconds ?? this.#seconds) * 1000;
  }

  #specAfter(lease: Lease | undefined): Lease['spec'] {
    const now = microTimestamp();
    const renewal = { holderIdentity: this.#identity, leaseDurationSeconds: this.#seconds, renewTime: now };
    if (lease?.spec?.holderIdentity === this.#identity) return renewal;
    return {
      ...renewal,
      acquireTime: now,
      leaseTransitions: lease ? (lease.spec?.leaseTransitions ?? 0) + 1 : 0,
    };
  }

  /** Resolves to nothing if the attempt failed. */
  async #attempt<T>(
    ms: number,
    stop: AbortSignal | undefined,
    action: (api: Api) => Promise<T>,
  ): Promise<T | undefined> {
    const limit = new AbortController();
    void pause(ms, limit.signal).then(() => {
      limit.abort(new Error('The API server did not answer in time'));
    });
    const api = new GuardedApi({
      client: this.#client,
      fieldManager: 'election',
      noOps: new Recent(),
      signal: limit.signal,
    });
    try {
      const result = await action(api);
      this.problem = undefined;
      return result;
    } catch (error) {
      if (error instanceof ConflictError || stop?.aborted) return undefined;
      const problem = `Cannot update the lease: ${messageOf(error)}`;
      if (problem !== this.problem) this.#log.warn(problem);
      this.problem = problem;
      return undefined;
    } finally {
      limit.abort();
    }
  }

  #share(fraction: number): number {
    return this.#seconds * 1000 * fraction;
  }
}
