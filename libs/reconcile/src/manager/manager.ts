import { once } from 'node:events';
import { Registry } from 'prom-client';
import { Client } from '../client/client.ts';
import { messageOf } from '../client/errors.ts';
import { pause } from '../client/pause.ts';
import type { Log } from '../controller/log.ts';
import { resourceOf } from '../kinds/kind.ts';
import { Recorder } from '../writes/events.ts';
import { GuardedApi } from '../writes/guarded-api.ts';
import { Recent } from '../writes/recent.ts';
import { assemble, checkConnection, type Assembly } from './assemble.ts';
import { Election } from './election.ts';
import { serve, type Answer, type Endpoints } from './endpoints.ts';
import { createLog } from './logger.ts';
import { concerns, Obstacles } from './obstacles.ts';
import type { ManagerOptions } from './options.ts';
import { countRequests, showLeadership, standardMetrics } from './process-metrics.ts';

const FLUSH_MS = 1000;

/** Running controllers. */
export interface Manager {
  /** Why `/readyz` fails: caches that are not yet whole, missing permissions and CRDs, and a Lease out of reach. */
  readonly problems: string[];
  /** Every cache is listed, and no reconcile runs or waits in line. Timers and retries may be pending. */
  readonly idle: boolean;
  /** The ports that were bound, for addresses that end in `:0`. */
  readonly ports: { metrics?: number; probes?: number };
  /** Resolves after a stop. Rejects if the lease is lost, and the process should then exit. */
  readonly done: Promise<void>;
  /** Takes no more keys, lets running reconciles end, releases the lease, and resolves with `done`. */
  stop(): Promise<void>;
}

/**
 * Runs controllers in this process. It rejects if the cluster cannot be reached; from then on it outlasts any
 * failure but the loss of its lease. `main` calls this for you.
 */
export async function startManager(options: ManagerOptions): Promise<Manager> {
  const manager = new RunningManager(options);
  await manager.start();
  return manager;
}

class RunningManager implements Manager {
  readonly ports: Manager['ports'] = {};
  done = Promise.resolve();
  readonly #options: ManagerOptions;
  readonly #log: Log;
  readonly #client: Client;
  readonly #election: Election | undefined;
  readonly #obstacles: Obstacles;
  readonly #events: Recorder;
  readonly #assembly: Assembly;
  readonly #endpoints: Endpoints[] = [];
  readonly #stopping = new AbortController();
  readonly #ending = new AbortController();

  constructor(options: ManagerOptions) {
    const { name, leaderElection, log = createLog() } = options;
    const client = new Client(options);
    const election = leaderElection && new Election(leaderElection, client, log);
    const parts = { client, log, signal: this.#ending.signal, fence: election?.fence };
    this.#options = options;
    this.#log = log;
    this.#client = client;
    this.#election = election;
    this.#obstacles = new Obstacles(client, log);
    this.#events = new Recorder({
      api: new GuardedApi({ ...parts, fieldManager: name, noOps: new Recent() }),
      client,
      reporter: name,
      onError: (error) => {
        log.warn('An Event was lost', { error: messageOf(error) });
      },
    });
    this.#assembly = assemble(options, { ...parts, events: this.#events });

    client.onObstacle = (obstacle) => {
      if (concerns(options, obstacle)) this.#obstacles.add(obstacle);
    };
    countRequests(this.#assembly.registry, client);
    if (election) showLeadership(this.#assembly.registry, leaderElection.name, () => election.fence() > 0);
  }

  get problems(): string[] {
    const unsynced = this.#assembly.informers.all.filter(({ synced }) => !synced);
    return [
      ...this.#obstacles.descriptions,
      ...(this.#election?.problem ? [this.#election.problem] : []),
      ...unsynced.map(({ view }) => `Not yet listed: ${resourceOf(view.of)}`),
    ];
  }

  get idle(): boolean {
    const { informers, runners } = this.#assembly;
    return informers.all.every(({ synced }) => synced) && runners.every(({ queue }) => queue.idle);
  }

  async start(): Promise<void> {
    try {
      await checkConnection(this.#client);
      await this.#serve();
    } catch (error) {
      this.#closeEndpoints();
      throw error;
    }
    this.#log.info('Started', { server: this.#client.transport.server, ...this.ports });
    this.done = this.#run();
  }

  stop(): Promise<void> {
    this.#stopping.abort();
    return this.done;
  }

  async #run(): Promise<void> {
    const { informers, runners } = this.#assembly;
    const { signal } = this.#ending;
    // A standby keeps its caches warm.
    const background = Promise.all([
      informers.run(signal),
      this.#obstacles.run(signal, () => {
        for (const { queue } of runners) queue.retryNow('a permission or CRD appeared');
      }),
    ]);
    try {
      await this.#lead();
    } finally {
      const reason = new Error('The process is stopping');
      this.#ending.abort(reason);
      for (const runner of runners) runner.abort(reason);
      await background;
      this.#closeEndpoints();
    }
  }

  async #lead(): Promise<void> {
    const leads = await this.#election?.acquire(this.#stopping.signal);
    const renewing = new AbortController();
    const working = this.#work().finally(() => {
      renewing.abort();
    });

    const [allEnded] = await Promise.all([working, leads && this.#election?.hold(renewing.signal)]);
    if (allEnded) await this.#election?.release();
    else this.#log.warn('Stopping before every reconcile has ended');
  }

  /** Works until asked to stop. Resolves to whether all work ended within the grace period. */
  async #work(): Promise<boolean> {
    const { runners } = this.#assembly;
    const { graceMs = 25_000 } = this.#options;
    if (!this.#stopping.signal.aborted) {
      for (const runner of runners) runner.start();
      await once(this.#stopping.signal, 'abort');
    }
    const drained = Promise.all(runners.map((runner) => runner.stop())).then(() => true);
    const allEnded = await Promise.race([drained, pause(graceMs, this.#ending.signal).then(() => false)]);
    await Promise.race([this.#events.flush(), pause(FLUSH_MS, this.#ending.signal)]);
    return allEnded;
  }

  async #serve(): Promise<void> {
    const { metricsAddress, probeAddress } = this.#options;
    const listen = async (...args: Parameters<typeof serve>): Promise<number> => {
      const endpoints = await serve(...args);
      this.#endpoints.push(endpoints);
      return endpoints.port;
    };
    if (metricsAddress) {
      const registry = Registry.merge([this.#assembly.registry, standardMetrics()]);
      this.ports.metrics = await listen(metricsAddress, {
        '/metrics': async () => ({
          code: 200,
          body: await registry.metrics(),
          contentType: registry.contentType,
        }),
      });
    }
    if (probeAddress) {
      const ok: Answer = { code: 200, body: 'ok' };
      this.ports.probes = await listen(probeAddress, {
        '/healthz': () => ok,
        '/readyz': () => (this.problems.length > 0 ? { code: 503, body: this.problems.join('\n') } : ok),
      });
    }
  }

  #closeEndpoints(): void {
    for (const { close } of this.#endpoints) close();
  }
}
