import type { ClusterOptions } from '../client/cluster-options.ts';
import type { Controller } from '../controller/controller.ts';
import type { Log } from '../controller/log.ts';
import type { ElectionOptions } from './election.ts';

/** A set of controllers that run in one process, under one name. */
export interface Operator {
  /** The field manager of all writes, and the reporter of all Events. Keep it stable. */
  name: string;
  controllers: readonly Controller[];
  /** Limits namespaced kinds to these namespaces. Default: all. */
  namespaces?: readonly string[];
  leaderElection?: ElectionOptions;
}

/** What `startManager` takes. */
export interface ManagerOptions extends Operator, ClusterOptions {
  log?: Log;
  /** How many keys each controller reconciles at once. Default: 16. */
  concurrency?: number;
  /** Where to serve `/metrics`, such as `:8080`. Default: nowhere. */
  metricsAddress?: string;
  /** Where to serve `/healthz` and `/readyz`. Default: nowhere. */
  probeAddress?: string;
  /** How long a stop waits for running reconciles. Default: 25 s, within a pod's default 30. */
  graceMs?: number;
  /** How long a watch lasts before it is renewed. A dead connection is noticed a tenth later. Default: 50 s. */
  watchMs?: number;
}

export const DEFAULT_CONCURRENCY = 16;
