// Whole workloads. Each test goes on from the one before, and the last ones disturb node-b.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment, Pod, StatefulSet } from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { BUSYBOX } from '../tools/src/cluster/real-cluster.ts';
import { HELM_4 } from '../tools/src/toolsets.ts';
import { expectResult, removeWithVolumes, startPlugin } from './plugin.ts';
import { api, cluster, isPrivateCluster, kubectl } from './support.ts';
import { addClass, isReady, PATIENCE, workloadsIn } from './workloads.ts';

const namespace = 'workloads';
const CLASSES = ['set-slow', 'set-fast'];
const { claim, pods, volumeOf, addClaim, readyPod } = workloadsIn(namespace);
const plugin = (...args: string[]) => startPlugin(...args, '-n', namespace);

/** Each start of a pod adds its name to each of its volumes. */
const containerOn = (...volumes: string[]) => ({
  name: 'app',
  image: BUSYBOX,
  command: ['sh', '-ec', 'for v in /mnt/*; do hostname >>$v/starts; done; trap exit TERM; sleep 3600 & wait'],
  volumeMounts: volumes.map((name) => ({ name, mountPath: `/mnt/${name}` })),
});
const startsOf = async (pod: string, volume = 'data') =>
  eventually(
    async () =>
      (await kubectl('exec', '-n', namespace, pod, '--', 'cat', `/mnt/${volume}/starts`)).trim().split('\n'),
    PATIENCE,
  );
const replicas = async () =>
  (await pods({ app: 'db' })).filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp);

const TEMPLATES = `
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  replicas: {{ .Values.replicas }}
  persistentVolumeClaimRetentionPolicy: { whenDeleted: Delete, whenScaled: Delete }
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec:
      containers: [${JSON.stringify(containerOn('data'))}]
      topologySpreadConstraints:
        - { maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: { matchLabels: { app: db } } }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        storageClassName: {{ .Values.class }}
        resources: { requests: { storage: {{ .Values.size }} } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: db }
spec: { maxUnavailable: 1, selector: { matchLabels: { app: db } } }`;

const chart = await mkdtemp(`${cluster.kubeconfig}.chart-`);
await mkdir(`${chart}/templates`);
await writeFile(`${chart}/Chart.yaml`, '{ apiVersion: v2, name: db, version: 1.0.0 }');
await writeFile(`${chart}/templates/db.yaml`, TEMPLATES);
const helm = await cluster.helm(HELM_4);
const deploy = (values: string) =>
  helm('upgrade', '--install', 'db', chart, '-n', namespace, '--create-namespace', `--set=${values}`);
const allReady = (count: number) => eventually(async () => (await replicas()).length === count, PATIENCE);

/** Resolves to a function that gives the fewest replicas that have been ready since. */
async function watchReplicas() {
  const ready = new Set((await replicas()).map(({ metadata }) => metadata.uid));
  const { resourceVersion } = ((await api.read('/api/v1/pods?limit=1')) as Pod).metadata;
  const stop = new AbortController();
  let fewest = ready.size;
  const watching = (async () => {
    const options = {
      namespace,
      labels: { matchLabels: { app: 'db' } },
      resourceVersion,
      signal: stop.signal,
    };
    for await (const { object } of api.watch(Pod, options)) {
      if (isReady(object) && !object.metadata.deletionTimestamp) ready.add(object.metadata.uid);
      else ready.delete(object.metadata.uid);
      fewest = Math.min(fewest, ready.size);
    }
  })();
  return async () => {
    stop.abort();
    await watching;
    return fewest;
  };
}

// kind has one node, and volumes that are plain folders.
(isPrivateCluster ? describe : describe.skip)('the plugin', () => {
  beforeAll(async () => {
    for (const name of CLASSES)
      await addClass(
        name,
        { topology: 'node', expansion: 'node' },
        { volumeBindingMode: 'WaitForFirstConsumer' },
      );
    await deploy('replicas=3,class=set-slow,size=300Mi');
    await allReady(3);
  });

  afterAll(async () => {
    await kubectl('uncordon', 'node-b');
    await removeWithVolumes([namespace]);
    await kubectl('delete', 'storageclass', ...CLASSES);
  });

  test('moves a StatefulSet one replica at a time, though it is killed, and then grows it without a restart', async () => {
    const revision = async () =>
      (await api.get(StatefulSet, { namespace, name: 'db' }))!.status!.updateRevision;
    const [before, fewest] = [await revision(), await watchReplicas()];
    const move = ['migrate', 'sts/db', '--to-class=set-fast', '--evict'];
    const killed = plugin(...move);
    await killed.until(async () => (await claim('data-db-1')).metadata.deletionTimestamp !== undefined);
    await killed.kill('SIGKILL');
    const outcomes = ['Moved', 'Moved', 'Unchanged'].map((outcome) => ({ outcome }));
    const statefulSets = [{ outcome: 'Recreated' }];
    expectResult(await plugin(...move).ended, { status: 0, claims: outcomes, statefulSets });

    expectResult(await plugin('grow', 'sts/db', '--size=400Mi').ended, { status: 0, statefulSets });
    const blocks = await kubectl('exec', '-n', namespace, 'db-0', '--', 'stat', '-fc', '%b %S', '/mnt/data');
    expect(blocks.split(' ').reduce((product, factor) => product * Number(factor), 1)).toBeGreaterThan(
      300 * 2 ** 20,
    );

    await deploy('replicas=4,class=set-fast,size=400Mi');
    await allReady(4);
    expect([await fewest(), await revision()]).toEqual([2, before]);
    for (const name of ['db-0', 'db-1', 'db-2', 'db-3']) {
      expect(await startsOf(name)).toEqual(name === 'db-3' ? [name] : [name, name]);
      expect((await volumeOf(`data-${name}`)).spec).toMatchObject({
        storageClassName: 'set-fast',
        capacity: { storage: '400Mi' },
      });
    }
  });

  test('empties a node of its local volumes, so that it can be drained', async () => {
    await deploy('replicas=2,class=set-fast,size=400Mi');
    const names = ['data', 'logs'];
    for (const name of names) await addClaim(name, 'set-slow', '300Mi', { node: 'node-b' });
    const labels = { app: 'web' };
    const volumes = names.map((name) => ({ name, persistentVolumeClaim: { claimName: name } }));
    const template = { metadata: { labels }, spec: { containers: [containerOn(...names)], volumes } };
    await api.create(Deployment, {
      metadata: { namespace, name: 'web' },
      spec: { selector: { matchLabels: labels }, template },
    });
    const first = (await readyPod(labels)).metadata.name;
    await eventually(
      async () => (await pods({ app: 'db' })).length === 2 && !(await claim('data-db-2')),
      PATIENCE,
    );
    expect((await replicas()).map(({ spec }) => spec!.nodeName).sort()).toEqual(['node-a', 'node-b']);

    const emptied = await startPlugin('migrate', '--all', '--from-node=node-b', '--evict', '-A').ended;
    expectResult(emptied, { status: 0, claims: Array(3).fill({ outcome: 'Moved', live: true }) });
    await kubectl('drain', 'node-b', '--ignore-daemonsets', '--timeout=2m');
    await allReady(2);
    const web = await readyPod(labels);
    expect([web, ...(await replicas())].map(({ spec }) => spec!.nodeName)).toEqual(Array(3).fill('node-a'));
    for (const name of names)
      expect(await startsOf(web.metadata.name, name)).toEqual([first, web.metadata.name]);
  });

  test("undoes a Deployment's move once its node is back, and cleans up all but the last copies", async () => {
    const undo = ['undo', 'deploy/web', '--evict'];
    expectResult(await plugin(...undo).ended, { status: 1, claims: Array(2).fill({ outcome: 'Refused' }) });
    await kubectl('uncordon', 'node-b');
    const left = (await readyPod({ app: 'web' })).metadata.name;
    await eventually(async () => expectResult(await plugin(...undo, '--dry-run').ended, { status: 0 }));
    expectResult(await plugin(...undo).ended, { status: 0, claims: Array(2).fill({ outcome: 'Moved' }) });
    const { metadata, spec } = await readyPod({ app: 'web' });
    const starts = await startsOf(metadata.name, 'logs');
    expect([spec!.nodeName, starts.length, starts.includes(left)]).toEqual(['node-b', 2, false]);

    const { volumes } = await plugin('cleanup').ended;
    const kept = volumes.filter(({ outcome }) => outcome !== 'Deleted').map(({ formerClaim }) => formerClaim);
    // The scale-down has deleted one successor, and the undo has left two volumes behind.
    expect([volumes.length, kept.sort()]).toEqual([
      6,
      ['data', 'data-db-2', 'logs'].map((name) => `${namespace}/${name}`),
    ]);
  });
});
