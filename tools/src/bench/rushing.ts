import { conditionOf, PersistentVolume, Pod } from '@stowage/reconcile';
import { eventually, type Cluster } from '@stowage/testing';
import { commandOf } from '../bins.ts';
import { percentile, Results, usageOf, type Figures, type Settings } from './figures.ts';
import { podFor } from './manifests.ts';
import { park } from './returning.ts';
import { forEachOf, onCluster, PATIENCE, Request } from './stage.ts';

const NAMESPACE = 'default';

/** All users log in at once, and later all log out, in a namespace that has as many other pods. */
export async function rushing({ runs, users }: Settings): Promise<void> {
  const results = new Results();
  for (const count of users) {
    await onCluster(['userdata-volumes'], {}, async (cluster) => {
      const { api } = cluster;
      await park(cluster, count);
      await forEachOf(count, (i) =>
        api.create(Pod, podFor({ namespace: NAMESPACE, name: `other-${i}` }, 'node')),
      );
      for (let run = 0; run < runs; run++) {
        const controller = cluster.spawn(commandOf('userdata-volumes'));
        await cluster.kubectl('wait', 'uservolumepool/homes', '--for=condition=Ready', '--timeout=10m');
        const morning = await rush(cluster, controller.pid, count, 'Bound', (name) =>
          api.create(Request, {
            metadata: { namespace: NAMESPACE, name },
            spec: { pool: 'homes', user: name },
          }),
        );
        const evening = await rush(cluster, controller.pid, count, 'Parked', (name) =>
          eventually(async () => {
            const request = await api.get(Request, { namespace: NAMESPACE, name });
            if (request) await api.delete(Request, request);
          }),
        );
        await controller.stop();
        await cluster.kubectl(
          'patch',
          'uservolumepool/homes',
          '--subresource=status',
          '--type=merge',
          '--patch={"status":null}',
        );
        results.add(`Morning, ${count} users`, morning);
        results.add(`Evening, ${count} users`, evening);
      }
    });
  }
  results.print();
}

/** Has every user act, and waits until each one's volume is in the state. */
async function rush(
  { api }: Cluster,
  pid: number,
  count: number,
  state: 'Bound' | 'Parked',
  act: (user: string) => Promise<unknown>,
): Promise<Figures> {
  const versions = (await api.list(PersistentVolume)).map(({ metadata }) => Number(metadata.resourceVersion));
  const watching = {
    resourceVersion: String(Math.max(...versions)),
    signal: AbortSignal.timeout(PATIENCE.withinMs),
  };
  const sent = new Map<string, number>();
  const delays: number[] = [];
  const watch = async (): Promise<void> => {
    for await (const { object } of api.watch(PersistentVolume, watching)) {
      const user = object.metadata.annotations?.['stowage.dev/user'] ?? '';
      const since = sent.get(user);
      const now = object.spec?.claimRef?.name?.startsWith('parked:') ? 'Parked' : object.status?.phase;
      if (since === undefined || now !== state) continue;
      sent.delete(user);
      if (delays.push(performance.now() - since) === count) return;
    }
    throw new Error(`Only ${delays.length} of ${count} volumes are ${state}`);
  };

  const [began, before] = [performance.now(), usageOf(pid)];
  await Promise.all([
    watch(),
    forEachOf(count, (i) => {
      sent.set(`user-${i}`, performance.now());
      return act(`user-${i}`);
    }),
  ]);
  const seconds = (performance.now() - began) / 1000;
  // The next rush must not pay for the rest of this one.
  if (state === 'Bound')
    await eventually(
      async () =>
        (await api.list(Request)).every((request) => conditionOf(request, 'Ready')?.status === 'True'),
      PATIENCE,
    );
  const { cpuSeconds, peakMiB } = usageOf(pid);
  return {
    'All done (s)': seconds,
    'p50 (s)': percentile(delays, 0.5) / 1000,
    'p99 (s)': percentile(delays, 0.99) / 1000,
    'CPU each (ms)': ((cpuSeconds - before.cpuSeconds) * 1000) / count,
    'Peak (MiB)': peakMiB,
  };
}
