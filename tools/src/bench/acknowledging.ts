import { Namespace } from '@stowage/reconcile';
import { execute, type Cluster } from '@stowage/testing';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { commandOf } from '../bins.ts';
import { script } from '../process.ts';
import { ROOT } from '../workspace.ts';
import { Results, usageOf, type Figures, type Settings } from './figures.ts';
import { clientMountSpec } from './manifests.ts';
import { ClientMount, forEachOf, onCluster, PATIENCE } from './stage.ts';

const COUNT = 1000;
const namespace = 'compute-01';

type Contestant = (cluster: Cluster) => string[] | Promise<string[]>;

/** From a process's start until 1,000 waiting ClientMounts are ready. Each run has a new control plane. */
export async function acknowledging({ runs, peer, crds }: Settings): Promise<void> {
  const contestants: [string, Contestant][] = [
    ['floor', floor],
    ['stowage', () => commandOf('dws-clientmount')],
    ...peer.map((command, i): [string, Contestant] => [
      `peer ${i + 1}`,
      () => ['sh', '-c', `exec env ${command}`],
    ]),
  ];
  const results = new Results();
  for (let run = 0; run < runs; run++) {
    for (const [name, contestant] of contestants) {
      await onCluster(crds ? [] : ['dws-clientmount'], { controllerManager: false }, async (cluster) => {
        if (crds) await cluster.kubectl('create', `--filename=${crds}`);
        await cluster.kubectl('wait', '--for=condition=Established', 'crd', '--all');
        results.add(name, await race(cluster, await contestant(cluster)));
      });
    }
  }
  results.print();
}

async function floor({ folder, admin }: Cluster): Promise<string[]> {
  const bundle = join(folder, 'floor.mjs');
  const [node = '', ...args] = script('tools/src/bundle.ts', `${ROOT}tools/src/bench/floor.ts`, bundle);
  await execute(node, args, { cwd: ROOT });
  return [process.execPath, bundle, admin.server, admin.certificateAuthority, admin.token];
}

async function race(cluster: Cluster, command: string[]): Promise<Figures> {
  const { api } = cluster;
  await api.create(Namespace, { metadata: { name: namespace } });
  const spec = clientMountSpec('mounted');
  await forEachOf(COUNT - 1, (i) =>
    api.create(ClientMount, { metadata: { namespace, name: `m-${i}` }, spec }),
  );
  const { resourceVersion } = (await api.create(ClientMount, { metadata: { namespace, name: 'last' }, spec }))
    .metadata;

  const began = performance.now();
  const program = cluster.spawn(command);
  const ended = new AbortController();
  void program.exited.then(() => ended.abort());
  const timer = setTimeout(() => ended.abort(), PATIENCE.withinMs);
  const ready = new Set<string>();
  for await (const { object } of api.watch(ClientMount, { resourceVersion, signal: ended.signal })) {
    if (object.status?.allReady && ready.add(object.metadata.name).size === COUNT) break;
  }
  const seconds = (performance.now() - began) / 1000;
  clearTimeout(timer);
  if (ready.size < COUNT)
    throw new Error(`Only ${ready.size} became ready:\n${program.output().slice(-2000)}`);
  const { cpuSeconds, peakMiB } = usageOf(program.pid);
  // The server counts a request after it has answered.
  await sleep(500);
  return {
    'Time (s)': seconds,
    'Writes each': (await editsOn(cluster)) / COUNT,
    'CPU (s)': cpuSeconds,
    'Peak (MiB)': peakMiB,
  };
}

async function editsOn(cluster: Cluster): Promise<number> {
  const edits =
    /^apiserver_request_total\{.*resource="clientmounts".*verb="(?:PUT|PATCH|APPLY)".*\} (\d+)$/gm;
  const metrics = await cluster.kubectl('get', '--raw=/metrics');
  return [...metrics.matchAll(edits)].reduce((sum, [, count]) => sum + Number(count), 0);
}
