import {
  keyOf,
  PersistentVolumeClaim,
  StorageClass,
  type Kind,
  type KubeObject,
  type WatchEvent,
} from '@stowage/reconcile';
import { eventually, type Cluster, type Tethered } from '@stowage/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import { commandOf } from '../../bins.ts';
import type { ControllerName } from '../../workspace.ts';
import { NODES, populate, timeReport } from '../decorating.ts';
import { Results, usageOf, type Figures, type Settings } from '../figures.ts';
import { onCluster, PATIENCE, Runtime, type Custom } from '../stage.ts';
import { startKubelets, type SimulatedKubelet } from './simulated.ts';

const INTERVAL_S = 15;

/** A program that polls, and the write by which it shows that it has seen a claim fill. */
interface Subject<T extends KubeObject> {
  name: ControllerName;
  writes: Kind<T>;
  showsFull: (object: T) => boolean;
}

const AUTOGROW: Subject<PersistentVolumeClaim> = {
  name: 'claim-autogrow',
  writes: PersistentVolumeClaim,
  showsFull: ({ spec }) => spec?.resources?.requests?.['storage'] !== '1Gi',
};
const DECORATOR: Subject<Custom<{ use?: string; findings?: unknown[]; usageBytes?: number }>> = {
  name: 'volume-decorator',
  writes: Runtime,
  showsFull: ({ status }) => Boolean(status?.findings?.length),
};

/** claim-autogrow's rounds, with a simulated kubelet for each node. */
export async function growing(settings: Settings): Promise<void> {
  const rounds = new Results();
  await withKubelets(settings, [], async (cluster, kubelets) => {
    for (let run = 0; run < settings.runs; run++)
      rounds.add(AUTOGROW.name, await measure(cluster, kubelets, AUTOGROW));
  });
  rounds.print();
}

/** volume-decorator's first sync and rounds, and the report, with the same. */
export async function measuring(settings: Settings): Promise<void> {
  const [firstSync, rounds, reports] = [new Results(), new Results(), new Results()];
  await withKubelets(settings, [DECORATOR.name], async (cluster, kubelets, size) => {
    firstSync.add(DECORATOR.name, await decorate(cluster, size));
    for (let run = 0; run < settings.runs; run++) {
      const seconds = await timeReport(cluster, size, /\d+%/, '--usage-source=kubelet');
      reports.add('report -A', { 'Time (s)': seconds });
      rounds.add(DECORATOR.name, await measure(cluster, kubelets, DECORATOR));
    }
  });
  for (const results of [firstSync, rounds, reports]) results.print();
}

async function withKubelets(
  { runs, sizes }: Settings,
  crdsOf: readonly ControllerName[],
  work: (cluster: Cluster, kubelets: readonly SimulatedKubelet[], size: number) => Promise<void>,
): Promise<void> {
  const size = Math.max(...sizes);
  if (size < 2 * runs * NODES) throw new Error(`Each run fills ${2 * NODES} claims, so ${size} are too few`);
  await onCluster(crdsOf, { controllerManager: false }, async (cluster) => {
    await cluster.api.create(StorageClass, {
      metadata: { name: 'bench', annotations: { 'stowage.dev/grow-limit': '100Gi' } },
      provisioner: 'disk.example.org',
      allowVolumeExpansion: true,
    });
    const kubelets = await startKubelets(cluster, await populate(cluster, size));
    try {
      await work(cluster, kubelets, size);
    } finally {
      for (const kubelet of kubelets) kubelet.stop();
    }
  });
}

/** Until every claim has a runtime object with figures. The rounds are measured on a later process, which starts at rest. */
async function decorate(cluster: Cluster, size: number): Promise<Figures> {
  const events = await watchFromNow(cluster, DECORATOR.writes);
  const [bin, began] = [cluster.spawn(commandOf(DECORATOR.name)), performance.now()];
  const measured = new Set<string>();
  for await (const { object } of events) {
    if (object.status?.usageBytes !== undefined) measured.add(object.metadata.name);
    if (measured.size === size) break;
  }
  if (measured.size < size) throw new Error(`Only ${measured.size} claims got figures`);
  const [seconds, { cpuSeconds, peakMiB }] = [(performance.now() - began) / 1000, usageOf(bin.pid)];
  await bin.stop();
  return { 'First sync (s)': seconds, 'CPU (s)': cpuSeconds, 'Peak (MiB)': peakMiB };
}

async function measure<T extends KubeObject>(
  cluster: Cluster,
  kubelets: readonly SimulatedKubelet[],
  subject: Subject<T>,
): Promise<Figures> {
  for (const kubelet of kubelets) {
    [kubelet.asked, kubelet.busy] = [[], []];
    for (const name of kubelet.fullFrom.keys()) kubelet.fullFrom.set(name, 0);
  }
  const flags = [`--usage-interval=${INTERVAL_S}s`, '--metrics-bind-address=127.0.0.1:0'];
  const bin = cluster.spawn(commandOf(subject.name, ...flags));
  const cpuSeconds = (): number => usageOf(bin.pid).cpuSeconds;
  /** Resolves between two rounds, when the process has nothing left to do, to the number of the next. */
  const atRest = async (from: number): Promise<number> => {
    const isBetween = async (): Promise<boolean> => {
      const before = cpuSeconds();
      await sleep(1000);
      const counts = new Set(kubelets.map(({ asked }) => asked.length));
      return cpuSeconds() - before < 0.03 && counts.size === 1 && Math.min(...counts) >= from;
    };
    await eventually(isBetween, PATIENCE);
    return kubelets[0]?.asked.length ?? 0;
  };

  const first = await atRest(3);
  const [before, ours] = [cpuSeconds(), usageOf(process.pid).cpuSeconds];
  const second = await atRest(first + 1);
  const quietCpu = (cpuSeconds() - before) / (second - first);
  const kubeletsCpu = (usageOf(process.pid).cpuSeconds - ours) / (second - first);

  const rested = cpuSeconds();
  const all = await timeRound(cluster, kubelets, subject, second);
  const third = await atRest(second + 1);
  const busyCpu = (cpuSeconds() - rested) / (third - second);

  const [hung, ...others] = kubelets as [SimulatedKubelet, ...SimulatedKubelet[]];
  hung.hangsFrom = third;
  const withHung = await timeRound(cluster, others, subject, third);
  hung.hangsFrom = Infinity;

  const { peakMiB } = usageOf(bin.pid);
  for (let i = 0; i < 3; i++) await scrape(bin);
  const scrapedMiB = usageOf(bin.pid).peakMiB;
  await bin.stop();
  return {
    'Round (s)': all,
    'With one hung (s)': withHung,
    'CPU (s)': busyCpu,
    'CPU, quiet round (s)': quietCpu,
    "Kubelets' CPU (s)": kubeletsCpu,
    'Peak (MiB)': peakMiB,
    'With scrapes (MiB)': scrapedMiB,
  };
}

/**
 * From the round's first request until its last write. Every volume has changed, and on each node the last claim to be
 * looked at has filled.
 */
async function timeRound<T extends KubeObject>(
  cluster: Cluster,
  kubelets: readonly SimulatedKubelet[],
  { writes, showsFull }: Subject<T>,
  round: number,
): Promise<number> {
  const awaited = new Set<string>();
  for (const { pods, fullFrom, busy } of kubelets) {
    busy.push(round);
    const inOrder = pods.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
    const name = inOrder.findLast(({ name }) => !fullFrom.has(name))?.name ?? '';
    fullFrom.set(name, round);
    awaited.add(name);
  }
  for await (const { object } of await watchFromNow(cluster, writes)) {
    if (showsFull(object)) awaited.delete(object.metadata.name);
    if (awaited.size === 0)
      return (performance.now() - Math.min(...kubelets.map(({ asked }) => asked[round] ?? NaN))) / 1000;
  }
  throw new Error(`${awaited.size} full claims went unseen`);
}

async function watchFromNow<T extends KubeObject>(
  { api }: Cluster,
  kind: Kind<T>,
): Promise<AsyncIterable<WatchEvent<T>>> {
  // Any write gives a version from which to watch.
  const mark = await api.create(StorageClass, {
    metadata: { name: `mark-${Date.now()}` },
    provisioner: 'none',
  });
  return api.watch(kind, {
    resourceVersion: mark.metadata.resourceVersion,
    signal: AbortSignal.timeout(PATIENCE.withinMs),
  });
}

async function scrape(bin: Tethered): Promise<void> {
  const { metrics } = JSON.parse(/^.*"Started".*$/m.exec(bin.output())?.[0] ?? '') as { metrics: number };
  await (await fetch(`http://127.0.0.1:${metrics}/metrics`)).text();
}
