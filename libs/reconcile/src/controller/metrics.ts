import { Counter, exponentialBuckets, Gauge, Histogram, type Registry } from 'prom-client';
import type { WorkQueue } from '../queue/work-queue.ts';
import { CONFLICT, type Outcome } from './outcome.ts';

const RECONCILE_SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];
const QUEUE_SECONDS = exponentialBuckets(1, 10, 12).map((factor) => factor / 1e8);
const RESULTS = ['success', 'error', 'requeue', 'requeue_after'] as const;
const PRIORITIES = { change: '0', sweep: '-100' } as const;

/** Under the names and labels of Go's controller-runtime, so that its dashboards work. */
export class ControllerMetrics {
  readonly #queues = new Map<string, { queue: WorkQueue; concurrency: number }>();
  readonly #total: Counter;
  readonly #errors: Counter;
  readonly #terminalErrors: Counter;
  readonly #panics: Counter;
  readonly #timeouts: Counter;
  readonly #time: Histogram;
  readonly #adds: Counter;
  readonly #retries: Counter;
  readonly #queueTime: Histogram;
  readonly #workTime: Histogram;

  constructor(registry: Registry) {
    const about = (name: string, help: string, ...more: string[]): CommonMetrics => {
      const labelNames = [...(name.startsWith('workqueue_') ? ['name'] : []), 'controller', ...more];
      return { name, help, labelNames, registers: [registry] };
    };
    const reconciles = 'controller_runtime_reconcile';
    this.#total = new Counter(about(`${reconciles}_total`, 'Reconciles, by result', 'result'));
    this.#errors = new Counter(about(`${reconciles}_errors_total`, 'Reconciles that failed or stalled'));
    this.#terminalErrors = new Counter(
      about('controller_runtime_terminal_reconcile_errors_total', 'Reconciles that stalled'),
    );
    this.#panics = new Counter(about(`${reconciles}_panics_total`, 'Reconciles that threw a TypeError'));
    this.#timeouts = new Counter(
      about(`${reconciles}_timeouts_total`, 'Reconciles that passed their deadline'),
    );
    this.#time = new Histogram({
      ...about(`${reconciles}_time_seconds`, 'Time per reconcile'),
      buckets: RECONCILE_SECONDS,
    });
    this.#adds = new Counter(about('workqueue_adds_total', 'Keys put in the queue'));
    this.#retries = new Counter(about('workqueue_retries_total', 'Retries after a failure'));
    this.#queueTime = new Histogram({
      ...about('workqueue_queue_duration_seconds', 'Time spent in the queue'),
      buckets: QUEUE_SECONDS,
    });
    this.#workTime = new Histogram({
      ...about('workqueue_work_duration_seconds', 'Time per key'),
      buckets: QUEUE_SECONDS,
    });

    this.#gauge(
      about('controller_runtime_max_concurrent_reconciles', 'Workers'),
      ({ concurrency }) => concurrency,
    );
    this.#gauge(
      about('controller_runtime_active_workers', 'Busy workers'),
      ({ queue }) => queue.runningMs.length,
    );
    this.#gauge(about('workqueue_unfinished_work_seconds', 'Total age of running reconciles'), ({ queue }) =>
      queue.runningMs.reduce((sum, ms) => sum + ms / 1000, 0),
    );
    this.#gauge(
      about('workqueue_longest_running_processor_seconds', 'Age of the oldest running reconcile'),
      ({ queue }) => Math.max(0, ...queue.runningMs) / 1000,
    );
    const depth: Gauge = new Gauge({
      ...about('workqueue_depth', 'Keys waiting in the queue', 'priority'),
      collect: () => {
        for (const [name, { queue }] of this.#queues) {
          depth.set({ name, controller: name, priority: PRIORITIES.change }, queue.depth('change'));
          depth.set({ name, controller: name, priority: PRIORITIES.sweep }, queue.depth('sweep'));
        }
      },
    });
  }

  /** Counters exist at zero before their first event, so that `rate` sees it. */
  register(controller: string, queue: WorkQueue, concurrency: number): void {
    if (this.#queues.has(controller)) throw new Error(`Two controllers are named "${controller}"`);
    this.#queues.set(controller, { queue, concurrency });
    for (const result of RESULTS) this.#total.inc({ controller, result }, 0);
    for (const counter of [this.#errors, this.#terminalErrors, this.#panics, this.#timeouts])
      counter.inc({ controller }, 0);
    for (const counter of [this.#adds, this.#retries]) counter.inc({ name: controller, controller }, 0);
  }

  queued(controller: string): void {
    this.#adds.inc({ name: controller, controller });
  }

  timedOut(controller: string): void {
    this.#timeouts.inc({ controller });
  }

  panicked(controller: string): void {
    this.#panics.inc({ controller });
  }

  ran(controller: string, outcome: Outcome, waitedMs: number, tookMs: number): void {
    const result = resultOf(outcome);
    const queue = { name: controller, controller };
    this.#total.inc({ controller, result });
    this.#time.observe({ controller }, tookMs / 1000);
    this.#queueTime.observe(queue, waitedMs / 1000);
    this.#workTime.observe(queue, tookMs / 1000);
    if (result === 'error') this.#errors.inc({ controller });
    if (outcome.state === 'stalled') this.#terminalErrors.inc({ controller });
    if (outcome.state === 'failed') this.#retries.inc(queue);
  }

  #gauge(basics: CommonMetrics, read: (of: { queue: WorkQueue; concurrency: number }) => number): void {
    const gauge: Gauge = new Gauge({
      ...basics,
      collect: () => {
        for (const [name, of] of this.#queues)
          gauge.labels(...basics.labelNames.map(() => name)).set(read(of));
      },
    });
  }
}

interface CommonMetrics {
  name: string;
  help: string;
  labelNames: string[];
  registers: Registry[];
}

function resultOf({ state, reason, afterMs }: Outcome): (typeof RESULTS)[number] {
  if (state === 'failed' && reason === CONFLICT) return 'requeue';
  if (state === 'failed' || state === 'stalled') return 'error';
  return afterMs === undefined ? 'success' : 'requeue_after';
}
