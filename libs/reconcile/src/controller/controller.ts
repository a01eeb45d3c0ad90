import type { Index } from '../cache/index-by.ts';
import { viewOf, type Source, type View } from '../cache/view.ts';
import type { Kind } from '../kinds/kind.ts';
import type { KubeObject } from '../kinds/object.ts';
import type { GuardedApi } from '../writes/guarded-api.ts';
import { accessToWatch, type Access } from './access.ts';
import type { Context } from './context.ts';
import type { Gauge } from './gauges.ts';
import type { Outcome } from './outcome.ts';

/**
 * Wakes keys, which need have no object, until the signal aborts. It is called when the controller starts to work,
 * which a standby and a dry run do not, and again 5 s after it has thrown. A key that is woken in the `background`
 * waits behind every change in the cluster, and does not cut a back-off short.
 */
export type Trigger = (
  wake: (key: string, cause: string, options?: { background?: boolean }) => void,
  signal: AbortSignal,
) => void | Promise<void>;

/** What both forms of controller take. */
export interface ControllerOptions {
  /** Further kinds or views that `reconcile` reads from the cache. A change wakes the keys that read it. */
  watches?: readonly Source[];
  /** Permissions beyond those that follow from the rest of the definition. */
  access?: readonly Access[];
  /** Sources of change outside the cluster. */
  triggers?: readonly Trigger[];
  /** Metrics of your own. */
  gauges?: readonly Gauge[];
  /** The deadline of one reconcile. Default: 2 minutes. */
  deadlineMs?: number;
  /** The longest wait between retries. Default: 5 minutes. */
  maxBackoffMs?: number;
  /** How often every key runs though nothing has changed. Default: 10 hours. */
  resyncMs?: number;
}

/** What {@link defineKeyedController} takes. */
export interface KeyedControllerOptions extends ControllerOptions {
  /** For logs and metrics. */
  name: string;
  /** The keys are the values of these indexes. A key runs when an object under it comes, changes or goes. */
  keys: readonly Index[];
  reconcile: (key: string, context: Context) => Outcome | Promise<Outcome>;
}

/** A context, and what only the library's own layers need. */
export interface Reconciliation extends Context {
  api: GuardedApi;
  /** An API that still works after the reconcile's deadline, to say that it passed. */
  reportingApi: GuardedApi;
  /** Turns what the work throws into an outcome. */
  attempt: <T>(work: () => T | Promise<T>) => Promise<T | Outcome<never>>;
  /** Whether the outcome is a conflict so young that it is retried without a word. */
  isRoutine: (outcome: Outcome) => boolean;
  apiVersionOf: (kind: Kind) => Promise<string>;
  /** The object as this reconcile's own writes have left it. */
  latest: <T extends KubeObject>(object: T) => T;
}

/** A definition, to hand to `main` or `startManager`. It holds no state, and can be run many times. */
export interface Controller extends Required<Omit<ControllerOptions, 'watches'>> {
  readonly name: string;
  readonly keys: readonly Index[];
  readonly views: readonly View[];
  readonly reconcile: (key: string, reconciliation: Reconciliation) => Outcome | Promise<Outcome>;
}

/**
 * Defines a controller over plain keys, for work that belongs to no single object.
 *
 * @example
 * defineKeyedController({
 *   name: 'nodes-in-use',
 *   keys: [podsByNode],
 *   reconcile: (node, { cache, log }) => {
 *     log.info('Counted pods', { node, pods: cache.find(podsByNode, node).length });
 *     return ready();
 *   },
 * });
 */
export function defineKeyedController(options: KeyedControllerOptions): Controller {
  return controllerFrom(options);
}

export function controllerFrom(
  options: ControllerOptions & Pick<Controller, 'name' | 'keys' | 'reconcile'>,
): Controller {
  const { name, keys, reconcile, watches = [], access = [], triggers = [], gauges = [] } = options;
  const views = [...new Set([...keys.map(({ view }) => view), ...watches.map(viewOf)])];
  return {
    name,
    keys,
    views,
    reconcile,
    triggers,
    gauges,
    access: [...views.flatMap(accessToWatch), ...access],
    deadlineMs: duration(options, 'deadlineMs', 120_000),
    maxBackoffMs: duration(options, 'maxBackoffMs', 300_000),
    resyncMs: duration(options, 'resyncMs', 36_000_000),
  };
}

/** Node.js fires a timer at once if it is set for longer than this. */
const MAX_MS = 2 ** 31 - 1;

function duration(
  options: ControllerOptions,
  name: keyof ControllerOptions & `${string}Ms`,
  fallback: number,
): number {
  const ms = options[name] ?? fallback;
  if (!(ms >= 1 && ms <= MAX_MS)) throw new RangeError(`${name} is ${ms}, but must be from 1 ms to 24 days`);
  return ms;
}
