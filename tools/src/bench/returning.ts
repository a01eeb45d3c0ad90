import { ConflictError, PersistentVolume, PersistentVolumeClaim, StorageClass } from '@stowage/reconcile';
import type { Cluster } from '@stowage/testing';
import { createHash } from 'node:crypto';
import { commandOf } from '../bins.ts';
import { percentile, Results, usageOf, type Settings } from './figures.ts';
import { CLAIM_SPEC, volumeFor } from './manifests.ts';
import { forEachOf, onCluster, Pool, Receipt, Request, whenSeen } from './stage.ts';

const RETURNS = 100;

/** From a returning user's request until their parked volume points at a new claim. */
export async function returning({ runs, sizes }: Settings): Promise<void> {
  const results = new Results();
  for (const size of sizes) {
    await onCluster(['userdata-volumes'], { controllerManager: false }, async (cluster) => {
      await park(cluster, size);
      let user = 0;
      for (let run = 0; run < runs; run++) {
        const began = performance.now();
        const controller = cluster.spawn(commandOf('userdata-volumes'));
        await comeBack(cluster, user++);
        const first = (performance.now() - began) / 1000;
        const delays: number[] = [];
        while (delays.length < RETURNS) delays.push(await comeBack(cluster, user++));
        const { cpuSeconds, peakMiB } = usageOf(controller.pid);
        await controller.stop();
        results.add(`${size} volumes`, {
          'First answer (s)': first,
          'p50 (ms)': percentile(delays, 0.5),
          'p99 (ms)': percentile(delays, 0.99),
          'CPU (s)': cpuSeconds,
          'Peak (MiB)': peakMiB,
        });
      }
    });
  }
  results.print();
}

/** The pool `homes`, and for each of its users a parked volume and a receipt, as the controller leaves them. */
export async function park({ api }: Cluster, size: number): Promise<void> {
  const claimTemplate = { ...CLAIM_SPEC, storageClassName: 'bench' };
  await api.create(StorageClass, { metadata: { name: 'bench' }, provisioner: 'example.org/bench' });
  await api.create(Pool, { metadata: { name: 'homes' }, spec: { claimTemplate, namespaceSelector: {} } });
  await forEachOf(size, async (i) => {
    const { metadata, spec } = volumeFor(`home-${i}`, {
      namespace: 'default',
      name: 'parked:former',
      uid: '00000000-0000-0000-0000-000000000000',
    });
    const annotations = {
      'stowage.dev/pool': 'homes',
      'stowage.dev/user': `user-${i}`,
      'stowage.dev/last-used': '2026-01-01T00:00:00Z',
    };
    const volume = await api.create(PersistentVolume, { metadata: { ...metadata, annotations }, spec });
    await api.setStatus(PersistentVolume, volume, { phase: 'Released' }).catch((error: unknown) => {
      // Where a binder runs, it may come first.
      if (!(error instanceof ConflictError)) throw error;
    });
    const name = createHash('sha256').update(`homes/user-${i}`).digest('hex').slice(0, 32);
    await api.create(Receipt, {
      metadata: { name },
      spec: { pool: 'homes', user: `user-${i}`, volumeName: metadata.name },
    });
  });
}

async function comeBack(cluster: Cluster, user: number): Promise<number> {
  const metadata = { namespace: 'default', name: `user-${user}` };
  const volume = await cluster.api.get(PersistentVolume, { name: `home-${user}` });
  if (!volume) throw new Error(`${user} volumes are too few`);
  const sent = performance.now();
  const { resourceVersion } = (
    await cluster.api.create(Request, { metadata, spec: { pool: 'homes', user: metadata.name } })
  ).metadata;
  const since = { metadata: { ...volume.metadata, resourceVersion } };
  const seen = await whenSeen(
    cluster,
    PersistentVolume,
    since,
    ({ spec }) => spec?.claimRef?.name === metadata.name,
  );
  if (!(await cluster.api.get(PersistentVolumeClaim, metadata)))
    throw new Error(`${metadata.name} has no claim`);
  return seen - sent;
}
