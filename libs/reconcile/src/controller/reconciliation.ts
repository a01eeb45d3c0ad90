import type { Informers } from '../cache/informers.ts';
import type { Client } from '../client/client.ts';
import type { InFlight, Limiter } from '../client/in-flight.ts';
import type { Fence } from '../client/transport.ts';
import type { KubeObject } from '../kinds/object.ts';
import type { Run } from '../queue/work-queue.ts';
import { throughCaches } from '../writes/cached-commit.ts';
import type { EventSink } from '../writes/events.ts';
import type { FightCheck } from '../writes/fights.ts';
import { GuardedApi } from '../writes/guarded-api.ts';
import type { Plan } from '../writes/plan.ts';
import type { Recent } from '../writes/recent.ts';
import type { Commit } from '../writes/write.ts';
import type { Reconciliation } from './controller.ts';
import type { Log } from './log.ts';
import { CONFLICT, outcomeOfError } from './outcome.ts';
import { report } from './report.ts';
import type { TrackedCache } from './tracked-cache.ts';

const MAX_QUIET_CONFLICTS = 8;

/** What all the controllers of a process share. */
export interface Shared {
  client: Client;
  fieldManager: string;
  informers: Informers;
  events: EventSink;
  noOps: Recent;
  inFlight: InFlight;
  log: Log;
  /** Aborts when all work must end at once. */
  signal: AbortSignal;
  fence?: Fence;
  /** Present in a dry run. */
  plan?: Plan;
}

/** Who made a write. */
export interface Author {
  runner: object;
  key: string;
}

interface ReconciliationParts {
  cache: TrackedCache;
  author: Author;
  limiter: Limiter;
  fightCheck: FightCheck;
  log: Log;
  onBug: (error: Error) => void;
}

export function reconciliationFor(shared: Shared, run: Run, parts: ReconciliationParts): Reconciliation {
  const { cache, author, limiter, fightCheck, log, onBug } = parts;
  const { client, fieldManager, informers, events, noOps, fence, plan } = shared;

  const written = new Map<string, KubeObject>();

  const remembering =
    (commit: Commit): Commit =>
    async (write) => {
      const reply = await commit(write);
      if (reply && write.base) written.set(versionOf(write.base), reply);
      return reply;
    };

  const apiUntil = (signal: AbortSignal): GuardedApi => {
    const api: GuardedApi = new GuardedApi({
      ...{ client, fieldManager, noOps, fence, limiter, signal },
      dryRun: plan !== undefined,
      around: (commit) =>
        plan
          ? plan.commit(commit, (kind, ref) => api.get(kind, ref))
          : fightCheck.around(remembering(throughCaches(commit, informers, author))),
      cached: (kind, ref) => cache.whole(kind, ref),
      onRead: (kind, ref) => {
        cache.subscribeTo(kind, ref);
      },
    });
    return api;
  };

  // Only along an unbroken line of our own writes: another party's change must still cause a conflict.
  const latest = <T extends KubeObject>(object: T): T => {
    const next = written.get(versionOf(object)) as T | undefined;
    return next && versionOf(next) !== versionOf(object) ? latest(next) : object;
  };

  const reportingApi = apiUntil(shared.signal);
  return {
    cache,
    log,
    latest,
    reportingApi,
    api: apiUntil(run.signal),
    signal: run.signal,
    dryRun: plan !== undefined,
    attempt: async (work) => {
      try {
        return await work();
      } catch (error) {
        // `fetch` reports a network's failure so too, with a cause.
        if (error instanceof TypeError && !error.cause) onBug(error);
        return outcomeOfError(error);
      }
    },
    isRoutine: ({ state, reason }) =>
      state === 'failed' && reason === CONFLICT && run.failures < MAX_QUIET_CONFLICTS,
    apiVersionOf: (kind) => client.apiVersionOf(kind),
    event: (kind, object, notice) => {
      events.record(kind, object, notice);
    },
    report: async (kind, object, outcome) =>
      (await report(reportingApi, events, kind, object, outcome)) as typeof object,
  };
}

function versionOf({ metadata }: KubeObject): string {
  return `${metadata.uid}@${metadata.resourceVersion}`;
}
