import { Node, timestamp, type ObjectMeta } from '@stowage/reconcile';
import type { Cluster } from '@stowage/testing';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { NODES } from '../decorating.ts';

const CAPACITY = 2 ** 30;

/** A Node, and a server on loopback that answers for its kubelet. Each sample is a new one. */
export class SimulatedKubelet {
  /** When each request came. */
  asked: number[] = [];
  /** From this request on, counted from 0, it does not answer. */
  hangsFrom = Infinity;
  /** The claims that are nearly full, each from a request on. */
  readonly fullFrom = new Map<string, number>();
  /** The requests at which every volume has taken 2 MiB more, and not just 4 KiB. */
  busy: number[] = [];
  readonly pods: readonly ObjectMeta[];
  readonly #server: Server;

  constructor({ folder }: Cluster, pods: readonly ObjectMeta[]) {
    this.pods = pods;
    const [cert, key] = ['crt', 'key'].map((end) => readFileSync(join(folder, `apiserver.${end}`)));
    this.#server = createServer({ cert, key }, (_, response) => {
      const round = this.asked.push(performance.now()) - 1;
      if (round < this.hangsFrom) response.end(this.#summary(round));
    });
  }

  async start({ api }: Cluster, name: string): Promise<void> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    await api.setStatus(Node, await api.create(Node, { metadata: { name } }), {
      addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
      daemonEndpoints: { kubeletEndpoint: { Port: (this.#server.address() as AddressInfo).port } },
    });
  }

  stop(): void {
    this.#server.close().closeAllConnections();
  }

  /** With the fields of a real one, which are mostly of containers: 3 KB for each pod. */
  #summary(round: number): string {
    const time = timestamp();
    const disk = (usedBytes: number): object => ({
      ...{ time, usedBytes, availableBytes: CAPACITY - usedBytes, capacityBytes: CAPACITY },
      ...{ inodes: 524_288, inodesUsed: 288, inodesFree: 524_000 },
    });
    const cpu = { time, usageNanoCores: 1_234_567, usageCoreNanoSeconds: 123_456_789_012 };
    const memory = {
      ...{ time, availableBytes: 201_326_592, usageBytes: 73_400_320, workingSetBytes: 67_108_864 },
      ...{ rssBytes: 52_428_800, pageFaults: 123_456, majorPageFaults: 12 },
    };
    const traffic = { name: 'eth0', rxBytes: 123_456_789, rxErrors: 0, txBytes: 123_456_789, txErrors: 0 };
    const written = round * 4096 + this.busy.filter((busy) => busy <= round).length * 2 ** 21;
    const pods = this.pods.map(({ namespace, name, uid }) => {
      const isFull = round >= (this.fullFrom.get(name) ?? Infinity);
      const container = { startTime: time, cpu, memory, rootfs: disk(40_960), logs: disk(4096) };
      return {
        ...{ podRef: { name, namespace, uid }, startTime: time, cpu, memory },
        containers: ['application', 'sidecar'].map((name) => ({ name, ...container })),
        network: { time, ...traffic, interfaces: [traffic] },
        volume: [
          { ...disk(12_288), name: 'kube-api-access' },
          {
            ...disk((isFull ? 950 : 300) * 2 ** 20 + written),
            name: 'data',
            pvcRef: { name, namespace },
          },
        ],
        'ephemeral-storage': disk(90_112),
      };
    });
    return JSON.stringify({ node: { cpu, memory }, pods });
  }
}

export async function startKubelets(
  cluster: Cluster,
  pods: readonly ObjectMeta[],
): Promise<SimulatedKubelet[]> {
  const kubelets = Array.from(
    { length: Math.min(NODES, pods.length) },
    (_, node) =>
      new SimulatedKubelet(
        cluster,
        pods.filter((_, i) => i % NODES === node),
      ),
  );
  for (const [i, kubelet] of kubelets.entries()) await kubelet.start(cluster, `node-${i}`);
  return kubelets;
}
