import {
  essentialsOf,
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  type KubeObject,
  type ObjectMeta,
  type Ref,
} from '@stowage/reconcile';
import { eventually, execute, type Cluster } from '@stowage/testing';
import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { commandOf } from '../bins.ts';
import { binOf } from '../workspace.ts';
import { percentile, Results, usageOf, type Figures, type Settings } from './figures.ts';
import { claimOn, podFor, RUNNING, volumeFor } from './manifests.ts';
import { forEachOf, onCluster, PATIENCE, Runtime } from './stage.ts';

const NAMESPACES = 50;
const CHANGES = 200;

export const NODES = 200;

const refAt = (i: number): Ref => ({ namespace: `team-${i % NAMESPACES}`, name: `data-${i}` });

/** volume-decorator's first sync, the delay from a pod's end to its claim's object, and the report. */
export async function decorating({ runs, sizes }: Settings): Promise<void> {
  const results = new Results();
  for (const size of sizes) {
    await onCluster(['volume-decorator'], { controllerManager: false }, async (cluster) => {
      await populate(cluster, size);
      const populated = join(cluster.folder, 'populated');
      await cluster.restart((etcd) => cp(etcd, populated, { recursive: true }));
      for (let run = 0; run < runs; run++) {
        if (run > 0)
          await cluster.restart((etcd) =>
            rm(etcd, { recursive: true }).then(() => cp(populated, etcd, { recursive: true })),
          );
        results.add(`${size} claims`, await measure(cluster, size));
      }
    });
  }
  results.print();
}

/** Bound claims, each with its volume and a running pod of its name. Pod `i` is on `node-${i % NODES}`. */
export async function populate({ api }: Cluster, size: number): Promise<ObjectMeta[]> {
  const pods: ObjectMeta[] = [];
  await forEachOf(NAMESPACES, (i) => api.create(Namespace, { metadata: { name: `team-${i}` } }));
  await forEachOf(size, async (i) => {
    const claim = await api.create(PersistentVolumeClaim, claimOn(refAt(i), `volume-${i}`));
    const volume = await api.create(PersistentVolume, volumeFor(`volume-${i}`, claim.metadata));
    await api.setStatus(PersistentVolume, volume, { phase: 'Bound' });
    await api.setStatus(PersistentVolumeClaim, claim, { phase: 'Bound', capacity: { storage: '1Gi' } });
    const pod = await api.create(Pod, podFor(refAt(i), `node-${i % NODES}`));
    pods[i] = essentialsOf(await api.setStatus(Pod, pod, RUNNING));
  });
  return pods;
}

async function measure(cluster: Cluster, size: number): Promise<Figures> {
  const { api } = cluster;
  // A restarted server fills its caches after it reports ready.
  for (const kind of [Pod, PersistentVolume, PersistentVolumeClaim, Runtime])
    await api.list<KubeObject>(kind, { fields: { 'metadata.name': 'none' } });
  const { resourceVersion } = (await api.create(Namespace, { metadata: { name: 'start' } })).metadata;

  const written = new Set<string>();
  const awaited = new Map<string, (at: number) => void>();
  const done = new AbortController();
  const watching = (async () => {
    for await (const { object } of api.watch(Runtime, { resourceVersion, signal: done.signal })) {
      if (object.status) written.add(object.metadata.name);
      if (object.status && object.status.use !== 'InUse')
        awaited.get(object.metadata.name)?.(performance.now());
    }
  })();
  let last = size;
  const endPod = async (): Promise<number> => {
    const ref = refAt(--last);
    const pod = await api.get(Pod, ref);
    if (!pod) throw new Error(`${size} claims are too few`);
    const seen = new Promise<number>((resolve) => awaited.set(ref.name, resolve));
    const sent = performance.now();
    await api.setStatus(Pod, pod, { phase: 'Succeeded' });
    return (await Promise.race([seen, watching.then(() => NaN)])) - sent;
  };

  const began = performance.now();
  const controller = cluster.spawn(commandOf('volume-decorator'));
  void controller.exited.then(() => done.abort());
  await eventually(() => written.size > 0, { ...PATIENCE, signal: done.signal });
  const listed = performance.now();
  const duringSync: number[] = [];
  while (written.size < size && !done.signal.aborted) {
    duringSync.push(await endPod());
    await sleep(100);
  }
  const synced = performance.now();
  const { cpuSeconds } = usageOf(controller.pid);
  const afterSync: number[] = [];
  while (afterSync.length < CHANGES) afterSync.push(await endPod());
  const { peakMiB } = usageOf(controller.pid);
  await controller.stop();
  await watching;

  return {
    'Listed (s)': (listed - began) / 1000,
    'Synced (s)': (synced - began) / 1000,
    'CPU (s)': cpuSeconds,
    'Peak (MiB)': peakMiB,
    'p99 in sync (ms)': percentile(duringSync, 0.99),
    'p99 after (ms)': percentile(afterSync, 0.99),
    'Report (s)': await timeReport(cluster, size),
  };
}

/** `rows` tells a claim's row from the other lines. */
export async function timeReport(
  { kubeconfig }: Cluster,
  size: number,
  rows = /./,
  ...flags: string[]
): Promise<number> {
  const began = performance.now();
  const report = await execute(process.execPath, [
    binOf('volume-decorator'),
    'report',
    '-A',
    `--kubeconfig=${kubeconfig}`,
    ...flags,
  ]);
  if (report.split('\n').filter((line) => rows.test(line)).length < size)
    throw new Error('The report lacks claims');
  return (performance.now() - began) / 1000;
}
