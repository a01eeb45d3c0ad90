import type { Informer } from '../cache/informer.ts';
import type { Change } from '../cache/replica.ts';
import type { View } from '../cache/view.ts';
import { messageOf } from '../client/errors.ts';
import { jitter, pause } from '../client/pause.ts';
import { WorkQueue, type Run, type Verdict } from '../queue/work-queue.ts';
import { CONTESTED } from '../writes/errors.ts';
import { Fights } from '../writes/fights.ts';
import type { Cache } from './context.ts';
import type { Controller, Trigger } from './controller.ts';
import type { ControllerMetrics } from './metrics.ts';
import type { Outcome } from './outcome.ts';
import { reconciliationFor, type Author, type Shared } from './reconciliation.ts';
import { Subscriptions, valuesAround } from './subscriptions.ts';
import { TrackedCache } from './tracked-cache.ts';

const TRIGGER_RETRY_MS = 5000;

/** Runs one controller: turns the caches' changes into keys, and each key into a reconcile. */
export class Runner {
  readonly queue: WorkQueue;
  readonly #controller: Controller;
  readonly #shared: Shared;
  readonly #metrics: ControllerMetrics;
  readonly #informers: ReadonlyMap<View, Informer>;
  readonly #subscriptions = new Subscriptions();
  readonly #fights: Fights;
  readonly #stopped = new AbortController();
  #allowed = false;
  #resync: NodeJS.Timeout | undefined;

  constructor(controller: Controller, shared: Shared, concurrency: number, metrics: ControllerMetrics) {
    const { name, views, deadlineMs, maxBackoffMs } = controller;
    this.#controller = controller;
    this.#shared = shared;
    this.#metrics = metrics;
    this.#fights = new Fights(maxBackoffMs);
    this.#informers = new Map(views.map((view) => [view, shared.informers.of(view)]));
    this.queue = new WorkQueue({
      ...{ concurrency, deadlineMs, maxBackoffMs },
      work: (run) => this.#work(run),
      onQueued: () => {
        metrics.queued(name);
      },
      onDeadline: (key) => {
        metrics.timedOut(name);
        shared.log.warn('A reconcile passed its deadline', { controller: name, key, deadlineMs });
      },
    });
    metrics.register(name, this.queue, concurrency);

    for (const informer of this.#informers.values()) {
      informer.on('change', (change) => {
        if (this.#running) this.#wake(informer, change);
      });
      // A list may have skipped states that a live read saw, and tells whether an optional kind is served.
      informer.on('listed', () => {
        if (this.#running) this.#sweep(`${informer.view.of.kind} listed anew`);
        else this.#startIfPossible();
      });
    }
  }

  get #running(): boolean {
    return this.#resync !== undefined;
  }

  /** For reads outside any reconcile, while the controller works. */
  get cache(): Cache | undefined {
    return this.#running ? new TrackedCache(this.#informers) : undefined;
  }

  /** Starts as soon as the controller's own caches are whole. */
  start(): void {
    this.#allowed = true;
    this.#startIfPossible();
  }

  /** Resolves when the running reconciles have ended. */
  async stop(): Promise<void> {
    this.#allowed = false;
    clearInterval(this.#resync);
    this.#stopped.abort();
    await this.queue.close();
  }

  abort(reason: Error): void {
    void this.stop();
    this.queue.abort(reason);
  }

  /** Runs every key once, in order, without the queue. */
  async *runOnce(): AsyncGenerator<[key: string, Outcome]> {
    for (const key of [...this.#keys()].sort()) {
      const signal = AbortSignal.timeout(this.#controller.deadlineMs);
      yield [key, await this.#reconcile({ key, causes: ['dry run'], failures: 0, waitedMs: 0, signal })];
    }
  }

  #startIfPossible(): void {
    if (!this.#allowed || this.#running || ![...this.#informers.values()].every(({ synced }) => synced))
      return;
    this.#resync = setInterval(() => {
      this.#sweep('resync');
    }, jitter(this.#controller.resyncMs));
    this.#sweep('first list');
    for (const trigger of this.#controller.triggers) void this.#listenTo(trigger);
    this.queue.start();
  }

  async #listenTo(trigger: Trigger): Promise<void> {
    const { signal } = this.#stopped;
    const stopped = (): boolean => signal.aborted;
    while (!stopped()) {
      try {
        await trigger((key, cause, options) => {
          this.queue.add(key, cause, options?.background ? 'sweep' : 'change');
        }, signal);
        return;
      } catch (error) {
        const controller = this.#controller.name;
        if (!stopped()) this.#shared.log.error('A trigger failed', { controller, error: messageOf(error) });
        await pause(TRIGGER_RETRY_MS, signal);
      }
    }
  }

  #sweep(cause: string): void {
    for (const key of this.#keys()) this.queue.add(key, cause, 'sweep');
  }

  #keys(): Set<string> {
    return new Set(this.#keyIndexes().flatMap((keys) => [...keys.keys()]));
  }

  #keyIndexes(): { keys(): Iterable<string>; has(key: string): boolean }[] {
    return this.#controller.keys.map((index) => this.#shared.informers.of(index.view).store.indexed(index));
  }

  #wake(informer: Informer, change: Change): void {
    const author = change.author as Author | undefined;
    const what = change.previous ? (change.object ? 'changed' : 'deleted') : 'created';
    const cause = `${informer.view.of.kind} ${change.key} ${what}`;
    const indexes = this.#controller.keys.filter(({ view }) => view === informer.view);
    const keys = indexes.flatMap((index) => valuesAround(informer, index, change));
    for (const key of new Set([...keys, ...this.#subscriptions.readersOf(informer, change)])) {
      if (author?.runner !== this || author.key !== key) this.queue.add(key, cause);
    }
  }

  async #work(run: Run): Promise<Verdict> {
    const began = performance.now();
    this.#subscriptions.clear(run.key);
    const outcome = await this.#reconcile(run);
    // A key with no object left under it would otherwise be remembered for ever.
    if (!this.#keyIndexes().some((keys) => keys.has(run.key))) this.#subscriptions.clear(run.key);
    this.#metrics.ran(this.#controller.name, outcome, run.waitedMs, performance.now() - began);

    // A wait that is no number, as from a header with a date, would be none at all.
    if (outcome.state === 'failed' || Number.isNaN(outcome.afterMs)) return { next: 'retry' };
    return outcome.afterMs === undefined ? { next: 'rest' } : { next: 'repeat', afterMs: outcome.afterMs };
  }

  async #reconcile(run: Run): Promise<Outcome> {
    const { key, causes } = run;
    const log = this.#shared.log.with({ controller: this.#controller.name, key });
    const cache = new TrackedCache(this.#informers, (informer, topic, index) => {
      this.#subscriptions.add(key, informer, topic, index);
    });
    const onBug = ({ stack }: Error): void => {
      this.#metrics.panicked(this.#controller.name);
      log.error('The reconciler has a bug', { stack });
    };
    const limiter = this.#shared.inFlight.limiterFor(`${this.#controller.name} ${key}`);
    // The outcome may reach nobody: a key need have no object, and the status may be what is fought over.
    const fightCheck = this.#fights.checkFor(key, ({ kind, base }, { message }) => {
      if (base) this.#shared.events.record(kind, base, { type: 'Warning', reason: CONTESTED, message });
    });
    const author = { runner: this, key };
    const reconciliation = reconciliationFor(this.#shared, run, {
      cache,
      log,
      onBug,
      author,
      limiter,
      fightCheck,
    });

    log.debug('Reconciling', { causes });
    const outcome = await reconciliation.attempt(() => this.#controller.reconcile(key, reconciliation));
    fightCheck.end();
    const { state, reason, message: detail } = outcome;
    const troubled = (state === 'failed' || state === 'stalled') && !reconciliation.isRoutine(outcome);
    log[troubled ? 'warn' : 'debug']('Reconciled', { state, reason, detail });
    return outcome;
  }
}
