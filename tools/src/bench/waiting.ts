import { Namespace } from '@stowage/reconcile';
import { eventually, startProxy, type Cluster, type FaultProxy, type SeenRequest } from '@stowage/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import { commandOf, ELECTING } from '../bins.ts';
import { CONTROLLER_NAMES, ROOT, type ControllerName } from '../workspace.ts';
import { populate } from './decorating.ts';
import { Results, usageOf, type Figures, type Settings } from './figures.ts';
import { clientMountSpec } from './manifests.ts';
import { park } from './returning.ts';
import { ClientMount, forEachOf, onCluster, PATIENCE } from './stage.ts';

const QUIET_MS = 10_000;
/** Longer than a watch lasts, so that its renewal counts. */
const WINDOW_MS = 60_000;

/** What each controller does in a large cluster that needs nothing: at a restart, and in the two minutes after. */
export async function waiting({ runs, sizes }: Settings): Promise<void> {
  const size = Math.max(...sizes);
  const results = new Results();
  await onCluster(CONTROLLER_NAMES, { controllerManager: false }, async (cluster) => {
    await furnish(cluster, size);
    await Promise.all(CONTROLLER_NAMES.map((name) => running(cluster, name, () => Promise.resolve())));
    for (let run = 0; run < runs; run++) {
      const all = await Promise.all(CONTROLLER_NAMES.map((name) => running(cluster, name, rest)));
      for (const [i, figures] of all.entries()) results.add(String(CONTROLLER_NAMES[i]), figures);
    }
  });
  results.print();
}

async function furnish(cluster: Cluster, size: number): Promise<void> {
  const [namespace, spec] = ['compute-all', clientMountSpec('mounted')];
  await populate(cluster, size);
  await park(cluster, size);
  await cluster.api.create(Namespace, { metadata: { name: namespace } });
  await forEachOf(size, (i) =>
    cluster.api.create(ClientMount, { metadata: { namespace, name: `m-${i}` }, spec }),
  );
  for (const example of ['kubevirt-csi-tenant/examples/1-tenant', 'nuxeo-pvc/examples/1-nuxeo'])
    await cluster.kubectl('apply', `--filename=${ROOT}packages/${example}.yaml`);
}

/** Starts a leader behind a proxy, and measures it once it has asked for nothing new for a while. */
async function running<T>(
  cluster: Cluster,
  name: ControllerName,
  measure: (pid: number, proxy: FaultProxy) => Promise<T>,
): Promise<T> {
  const proxy = await startProxy(cluster);
  const bin = cluster.spawn(commandOf(name, ...ELECTING, `--kubeconfig=${proxy.kubeconfig}`));
  await eventually(
    () => proxy.writes.some(({ resource, code = 500 }) => resource === 'leases' && code < 300),
    PATIENCE,
  );
  for (
    let before = -1;
    before !== proxy.requests.filter(isWork).length ||
    proxy.requests.some((request) => isWork(request) && !request.code);
  ) {
    before = proxy.requests.filter(isWork).length;
    await sleep(QUIET_MS);
  }
  const result = await measure(bin.pid, proxy);
  await bin.stop('SIGTERM');
  proxy.close();
  return result;
}

async function rest(pid: number, proxy: FaultProxy): Promise<Figures> {
  const since = proxy.requests.length;
  const percentOfCore = async (): Promise<number> => {
    const before = usageOf(pid).cpuSeconds;
    await sleep(WINDOW_MS);
    return (100 * (usageOf(pid).cpuSeconds - before)) / (WINDOW_MS / 1000);
  };
  // The first still holds what a start leaves to do without a request, such as collecting its garbage.
  const [first, second] = [await percentOfCore(), await percentOfCore()];
  const after = usageOf(pid);
  return {
    'Writes since start': proxy.writes.filter(isWork).length,
    'Requests at rest': proxy.requests.slice(since).filter(isWork).length,
    'CPU, 1st minute (%)': first,
    'CPU, 2nd minute (%)': second,
    'Resident (MiB)': after.residentMiB,
    'Peak (MiB)': after.peakMiB,
  };
}

function isWork({ verb, resource }: SeenRequest): boolean {
  return verb !== 'watch' && resource !== 'leases';
}
