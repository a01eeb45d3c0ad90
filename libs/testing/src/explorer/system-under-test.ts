import { messageOf, type Manager } from '@stowage/reconcile';
import type { Cluster } from '../control-plane/cluster.ts';
import { eventually } from '../control-plane/eventually.ts';
import { startProxy, type FaultProxy } from '../faults/proxy.ts';
import { describeRequest, type SeenRequest } from '../faults/request.ts';
import type { Disturbance, Scenario } from './scenario.ts';

interface SystemOptions {
  cluster: Cluster;
  token: string;
  operator: Scenario['operator'];
  disturbance: Disturbance | undefined;
  /** Resolves when the scenario and the cluster have moved on as far as they can. */
  whenStuck: () => Promise<void>;
  /** Ends the scenario's steps, for a restore. */
  endSteps: () => void;
}

/** The controllers and commands under test, for one run, and what is done to them. */
export class SystemUnderTest {
  /** The stored writes so far. */
  readonly writes: string[] = [];
  /** The disturbance has begun. */
  injected = false;
  /** The disturbance is over, or has not begun. */
  recovery: Promise<void> = Promise.resolve();
  readonly #options: SystemOptions;
  #process: { proxy: FaultProxy; manager?: Manager } | undefined;

  constructor(options: SystemOptions) {
    this.#options = options;
  }

  get idle(): boolean {
    return this.#process?.manager?.idle ?? true;
  }

  /** What would keep the controllers from working at all. */
  get problems(): string[] {
    return this.#process?.manager?.problems ?? [];
  }

  async start(): Promise<void> {
    await this.#boot();
    if (this.#options.disturbance?.write === 0) this.#inject();
  }

  async stop(): Promise<void> {
    const { proxy, manager } = this.#process ?? {};
    this.#process = undefined;
    proxy?.close();
    await manager?.stop();
  }

  /** See `Stage.command`. */
  async command(argv: readonly string[]): Promise<void> {
    const wasInjected = this.injected;
    const { status, output } = await this.#runCommand(argv);
    if (this.injected === wasInjected || !this.#cutsOff) {
      if (status !== 0) throw new Error(`The command ended with ${status}:\n${output}`);
    } else if (status !== 0) {
      await this.#options.whenStuck();
      // It may rightly refuse, if its work was done. The end state judges that.
      await this.#runCommand(argv);
    }
  }

  get #cutsOff(): boolean {
    return ['crash', 'lost-reply', 'lost-request'].includes(this.#options.disturbance?.fault ?? '');
  }

  async #runCommand(argv: readonly string[]): Promise<{ status: number | string; output: string }> {
    const { cluster } = this.#options;
    const proxy = await this.#startProxy(cluster.admin.token);
    const child = cluster.spawn([...argv, `--kubeconfig=${proxy.kubeconfig}`]);
    proxy.onAnswer = (request) => {
      if (!this.#isDue(request)) return false;
      if (this.#options.disturbance?.fault !== 'crash') return this.#inject();
      this.injected = true;
      proxy.close();
      void child.stop('SIGKILL');
      return true;
    };
    const status = await child.exited;
    proxy.close();
    return { status, output: child.output() };
  }

  /** Stops for a restore. If its write has not come, this is its moment. */
  async stopForRestore(): Promise<void> {
    this.injected = true;
    await this.recovery;
    await this.stop();
  }

  /** Each life has a proxy of its own, so that closing it silences a dead one for certain. */
  async #boot(): Promise<void> {
    const { cluster, token, operator } = this.#options;
    const proxy = await this.#startProxy(token);
    proxy.onAnswer = (request) => this.#isDue(request) && this.#inject();
    const life: { proxy: FaultProxy; manager?: Manager } = (this.#process = { proxy });
    life.manager = await cluster.run({
      ...operator(),
      leaderElection: undefined,
      kubeconfig: proxy.kubeconfig,
      graceMs: 0,
    });
    // Unless its very first write was the one to die after.
    await eventually(() => this.#process !== life || this.#watching());
  }

  async #startProxy(token: string): Promise<FaultProxy> {
    const { cluster, disturbance } = this.#options;
    const proxy = await startProxy(cluster, token);
    if (disturbance?.fault !== 'lost-request') return proxy;
    const isNext = (request: SeenRequest): boolean =>
      !this.injected && isCounted(request) && this.writes.length === disturbance.write - 1;
    proxy.inject((request) => isNext(request) && (this.injected = true), 'drop');
    return proxy;
  }

  #watching(): boolean {
    if (this.problems.length > 0) throw new Error(this.problems.join('; '));
    const watches = this.#process?.proxy.requests.filter(({ verb }) => verb === 'watch') ?? [];
    return watches.length > 0 && watches.every(({ code }) => code !== undefined);
  }

  /** Counts a stored write, and tells whether it is the one to disturb. */
  #isDue(request: SeenRequest): boolean {
    if (!isCounted(request) || Number(request.code) >= 300) return false;
    this.writes.push(describeRequest(request));
    return !this.injected && this.writes.length === this.#options.disturbance?.write;
  }

  /** Returns whether the reply is lost. */
  #inject(): boolean {
    const fault = this.#options.disturbance?.fault;
    this.injected = true;
    if (fault !== 'lost-reply') this.recovery = fault === 'lag' ? this.#lag() : this.#crash();
    // The run awaits it later, and learns of a failure then.
    this.recovery.catch(messageOf);
    return fault !== 'lag';
  }

  async #crash(): Promise<void> {
    await this.stop();
    await this.#options.whenStuck();
    if (this.#options.disturbance?.fault === 'restore') this.#options.endSteps();
    else await this.#boot();
  }

  async #lag(): Promise<void> {
    const { proxy } = this.#process ?? {};
    if (!proxy) return;
    const caughtUp = new Set<string>();
    const resume = proxy.stallWatches(({ resource }) => !caughtUp.has(resource));
    for (;;) {
      await this.#options.whenStuck();
      const resource = proxy.laggingWatches.at(-1)?.resource;
      if (resource === undefined) break;
      const before = proxy.requests.length;
      proxy.expireWatches({ resource });
      caughtUp.add(resource);
      await eventually(() =>
        proxy.requests
          .slice(before)
          .some((request) => request.verb === 'watch' && request.resource === resource),
      );
    }
    resume();
  }
}

function isCounted({ isWrite, resource }: SeenRequest): boolean {
  return isWrite && resource !== 'events';
}
