import { backoff } from '../client/pause.ts';

const FIRST_RETRY_MS = 5;

/** A `change` goes ahead of every `sweep`, and cuts a back-off short. A sweep does neither. */
export type Priority = 'change' | 'sweep';

export interface Run {
  key: string;
  /** Everything that asked for this run. */
  causes: string[];
  /** How many runs of this key have failed in a row. */
  failures: number;
  waitedMs: number;
  /** Aborts at the run's deadline, or when the queue is aborted. */
  signal: AbortSignal;
}

export type Verdict = { next: 'rest' } | { next: 'retry' } | { next: 'repeat'; afterMs: number };

export interface WorkQueueOptions {
  concurrency: number;
  deadlineMs: number;
  maxBackoffMs: number;
  /** Must not reject. */
  work: (run: Run) => Promise<Verdict>;
  onQueued?: (key: string) => void;
  onDeadline?: (key: string) => void;
}

interface Request {
  priority: Priority;
  causes: Set<string>;
  since: number;
}

interface Entry {
  failures: number;
  request?: Request;
  timer?: NodeJS.Timeout;
}

interface Running {
  abort: AbortController;
  since: number;
  ended: Promise<void>;
}

/** Runs each key at most once at a time. Whatever asks for a key while it runs collapses into one more run. */
export class WorkQueue {
  readonly #options: WorkQueueOptions;
  readonly #entries = new Map<string, Entry>();
  readonly #lines: Record<Priority, Set<string>> = { change: new Set(), sweep: new Set() };
  readonly #running = new Map<string, Running>();
  #busyWorkers = 0;
  #state: 'paused' | 'open' | 'closed' = 'paused';
  #dispatchDue = false;

  constructor(options: WorkQueueOptions) {
    this.#options = options;
  }

  depth(priority: Priority): number {
    return this.#lines[priority].size;
  }

  /** For how long each running key has run. */
  get runningMs(): number[] {
    return [...this.#running.values()].map(({ since }) => performance.now() - since);
  }

  /** Nothing runs or waits in line. Timers may be set. */
  get idle(): boolean {
    return this.#running.size + this.depth('change') + this.depth('sweep') === 0;
  }

  add(key: string, cause: string, priority: Priority = 'change'): void {
    const entry = this.#entries.get(key) ?? { failures: 0 };
    const backingOff = entry.failures > 0 && entry.timer !== undefined;
    if (this.#state === 'closed' || (backingOff && priority === 'sweep')) return;

    this.#entries.set(key, entry);
    clearTimeout(entry.timer);
    entry.timer = undefined;
    if (!entry.request) this.#options.onQueued?.(key);
    entry.request ??= { priority, causes: new Set(), since: performance.now() };
    entry.request.causes.add(cause);
    if (priority === 'change') entry.request.priority = priority;
    if (!this.#running.has(key)) this.#lineUp(key, entry.request);
  }

  /** Ends every back-off, because the reason for the failures may be gone. */
  retryNow(cause: string): void {
    for (const [key, entry] of this.#entries) if (entry.failures > 0) this.add(key, cause);
  }

  start(): void {
    if (this.#state === 'paused') this.#state = 'open';
    this.#dispatchSoon();
  }

  /** Takes no more keys, and resolves when the running ones have ended. */
  async close(): Promise<void> {
    this.#state = 'closed';
    for (const { timer } of this.#entries.values()) clearTimeout(timer);
    await Promise.all([...this.#running.values()].map(({ ended }) => ended));
  }

  abort(reason: Error): void {
    void this.close();
    for (const { abort } of this.#running.values()) abort.abort(reason);
  }

  #lineUp(key: string, { priority }: Request): void {
    if (priority === 'change') this.#lines.sweep.delete(key);
    this.#lines[priority].add(key);
    this.#dispatchSoon();
  }

  /** Never in the caller's stack, which may be halfway through updating a cache. */
  #dispatchSoon(): void {
    if (this.#dispatchDue) return;
    this.#dispatchDue = true;
    setImmediate(() => {
      this.#dispatchDue = false;
      this.#dispatch();
    });
  }

  #dispatch(): void {
    while (this.#state === 'open' && this.#busyWorkers < this.#options.concurrency) {
      const line = this.depth('change') > 0 ? this.#lines.change : this.#lines.sweep;
      const [key] = line;
      if (key === undefined) return;
      line.delete(key);
      const abort = new AbortController();
      this.#running.set(key, { abort, since: performance.now(), ended: this.#run(key, abort) });
      if (line === this.#lines.change) continue;
      // One sweep for each turn of the event loop, or each reply that a change awaits would wait for a whole batch.
      this.#dispatchSoon();
      return;
    }
  }

  async #run(key: string, abort: AbortController): Promise<void> {
    const { work, deadlineMs, onDeadline } = this.#options;
    const entry = this.#entries.get(key) as Entry & { request: Request };
    const { causes, since } = entry.request;
    const freeWorker = this.#takeWorker();
    (entry as Entry).request = undefined;

    // A run that ignores its signal keeps its key, but not its worker.
    const deadline = setTimeout(() => {
      abort.abort(new Error(`The reconcile passed its deadline of ${deadlineMs / 1000} s`));
      onDeadline?.(key);
      freeWorker();
    }, deadlineMs).unref();
    const run = { key, causes: [...causes], failures: entry.failures, waitedMs: performance.now() - since };
    const verdict = await Promise.resolve().then(() => work({ ...run, signal: abort.signal }));
    clearTimeout(deadline);
    this.#running.delete(key);
    if (this.#state !== 'closed') this.#settle(key, entry, verdict);
    freeWorker();
  }

  #takeWorker(): () => void {
    let taken = true;
    this.#busyWorkers++;
    return () => {
      if (!taken) return;
      taken = false;
      this.#busyWorkers--;
      this.#dispatchSoon();
    };
  }

  #settle(key: string, entry: Entry, verdict: Verdict): void {
    entry.failures = verdict.next === 'retry' ? entry.failures + 1 : 0;
    if (verdict.next === 'retry' && entry.request?.priority === 'sweep') entry.request = undefined;

    const addLater = (ms: number, cause: string): void => {
      entry.timer = setTimeout(() => {
        this.add(key, cause);
      }, ms);
    };
    if (entry.request) this.#lineUp(key, entry.request);
    else if (verdict.next === 'rest') this.#entries.delete(key);
    else if (verdict.next === 'repeat') addLater(Math.min(verdict.afterMs, 2 ** 31 - 1), 'timer');
    else addLater(backoff(entry.failures, FIRST_RETRY_MS, this.#options.maxBackoffMs), 'retry');
  }
}
