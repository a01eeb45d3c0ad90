import { eventually, type Cluster, type Tethered } from '@stowage/testing';
import { commandOf, ELECTING } from '../../bins.ts';
import { say } from '../../process.ts';
import type { ControllerName } from '../../workspace.ts';
import { usageOf, type Usage } from '../figures.ts';
import { PATIENCE } from '../stage.ts';

/** Two processes of one controller, each started again when it exits, as a Deployment's would be. */
export class Replicas {
  readonly name: ControllerName;
  exits = 0;
  readonly #running = new Set<Tethered>();
  #retired = false;

  constructor(cluster: Cluster, name: ControllerName, kubeconfig: string) {
    this.name = name;
    const start = (): void => {
      const bin = cluster.spawn(commandOf(name, ...ELECTING, `--kubeconfig=${kubeconfig}`));
      this.#running.add(bin);
      void bin.exited.then((status) => {
        if (status !== 'SIGKILL' && !this.#retired)
          say(`${name} exited by itself: ${String(bin.output().trim().split('\n').at(-1))}`);
        this.#running.delete(bin);
        this.exits++;
        setTimeout(() => {
          if (!this.#retired) start();
        }, 1000);
      });
    };
    start();
    start();
  }

  async killLeader(): Promise<void> {
    await (await this.#leader()).stop('SIGKILL');
  }

  async leadersUsage(): Promise<Usage> {
    return usageOf((await this.#leader()).pid);
  }

  retire(): void {
    this.#retired = true;
  }

  #leader(): Promise<Tethered> {
    return eventually(() => {
      const leader = [...this.#running].find((bin) => bin.output().includes('"Leading"'));
      if (!leader) throw new Error(`${this.name} has no leader`);
      return leader;
    }, PATIENCE);
  }
}
