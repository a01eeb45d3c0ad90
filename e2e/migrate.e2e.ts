import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Deployment, Job, PersistentVolumeClaim } from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { BUSYBOX, DEBIAN } from '../tools/src/cluster/real-cluster.ts';
import { copiersIn } from './copiers.ts';
import { mounting, plant, survey, volumes } from './nuxeo-pvc-files.ts';
import { expectResult, movesOf, removeWithVolumes, setPolicy } from './plugin.ts';
import { api, isPrivateCluster, kubectl } from './support.ts';
import { addClass, PATIENCE, workloadsIn } from './workloads.ts';
import { writerIn } from './writer.ts';

const NAMESPACES = ['back', 'shared', 'zonal', 'copies', 'debian', 'single', 'idle'].map(
  (name) => `migrate-${name}`,
);
const LATE = { volumeBindingMode: 'WaitForFirstConsumer' };
const CLASSES = {
  'migrate-never': [{}, { ...LATE, provisioner: 'example.org/none' }],
  'migrate-filer': [{ furnished: 'true' }, LATE],
  'migrate-shared': [{ folder: 'exports/migrate' }],
  'migrate-late': [{}, LATE],
  'migrate-pinned': [{ topology: 'node' }, LATE],
  'migrate-zonal': [{ topology: 'zone' }, LATE],
};

const migrate = (namespace: string, ...args: string[]) => movesOf(namespace).migrate(...args);
// kind has one node, and no figures for its plain folders.
const onPrivateCluster = isPrivateCluster ? test.concurrent : test.skip;

beforeAll(async () => {
  for (const namespace of NAMESPACES) await kubectl('create', 'namespace', namespace);
  for (const [name, [habits, more]] of Object.entries(CLASSES))
    await addClass(name, habits as never, more as never);
});

afterAll(async () => {
  await removeWithVolumes(NAMESPACES);
  await kubectl('delete', 'storageclass', ...Object.keys(CLASSES));
});

test.concurrent(
  'files survive a missed deadline, an abort under Delete, and a move onto a furnished root',
  async () => {
    const namespace = 'migrate-back';
    const { addClaim, claim, volumeOf } = workloadsIn(namespace);
    await addClaim('data', 'local');
    const tree = await plant(namespace);
    const old = (await volumeOf('data')).metadata.name;
    const { uid } = (await claim('data')).metadata;
    await expect(migrate(namespace, '--to-class=migrate-never', '--copy-deadline=2s')).rejects.toThrow(
      /back on its old volume.*within 2s/,
    );

    const copiers = copiersIn(namespace);
    const interrupted = movesOf(namespace).start('--to-class=migrate-never');
    await interrupted.until(() => copiers.pod('receiver'));
    await interrupted.kill('SIGINT');
    await setPolicy(old, 'Delete');
    expect(await migrate(namespace, '--abort')).toContain(`back on its old volume ${old}`);
    expect((await claim('data')).metadata.uid).toBe(uid);

    expect(await migrate(namespace, '--to-class=migrate-filer')).toContain('is now on volume');
    const rootLinks = /^(\. directory.*links=)\d+/m;
    expect((await survey(namespace)).replace(/^\.\/\.snapshot .*\n/m, '').replace(rootLinks, '$1')).toBe(
      tree.replace(rootLinks, '$1'),
    );
    expect(await api.list(PersistentVolumeClaim, { namespace })).toEqual([await claim('data')]);
    await eventually(async () => expect(await copiers.all()).toEqual([]));
  },
);

test.concurrent("a neighbour's file in the new volume's folder stops the move, and stays", async () => {
  const namespace = 'migrate-shared';
  const { addClaim, volumeOf, startPod } = workloadsIn(namespace);
  const visit = async (claimName: string, script: string) => {
    await addClaim(claimName, 'migrate-shared');
    const pod = await startPod(claimName, { claimName });
    return pod.sh(script).finally(pod.stop);
  };
  await visit('neighbour', 'mkdir /data/neighbour; echo owed >/data/neighbour/ledger');
  // As if it were another cluster's, so that only the files can tell.
  const theirs = (await volumeOf('neighbour')).metadata.name;
  await setPolicy(theirs, 'Retain');
  await kubectl('delete', '-n', namespace, 'pvc/neighbour', `pv/${theirs}`);

  await addClaim('data', 'local');
  await volumeOf('data');
  await expect(migrate(namespace, '--to-class=migrate-shared')).rejects.toThrow(
    /not empty: it holds neighbour\/ledger/,
  );
  expect(await visit('later', 'ls -A /data; cat /data/neighbour/ledger')).toBe('neighbour\nowed');
});

onPrivateCluster('a move stays in its zone, and refuses a size that the files exceed', async () => {
  const namespace = 'migrate-zonal';
  const { addClaim, startPod } = workloadsIn(namespace);
  await addClaim('data', 'migrate-zonal', '400Mi');
  const writer = await startPod('writer', { claimName: 'data', node: 'node-b' });
  const sum = await writer.sh('head -c 20000000 /dev/urandom >/data/blob; md5sum /data/blob');
  await eventually(
    () =>
      expect(migrate(namespace, '--size=10Mi', '--dry-run')).rejects.toThrow(
        /it holds \d+Mi, which does not fit into 10Mi/,
      ),
    PATIENCE,
  );
  expect(await migrate(namespace, '--size=300Mi', '--dry-run')).toMatch(/In use: +\d+Mi\./);
  await writer.stop();

  expect(await migrate(namespace, '--size=300Mi', '--copy-namespace=migrate-copies')).toContain(
    'is now on volume',
  );
  const reader = await startPod('reader', { claimName: 'data' });
  expect([reader.node, await reader.sh('md5sum /data/blob')]).toEqual(['node-b', sum]);
});

test.concurrent('an image without Node.js moves the files offline, in a Job', async () => {
  const namespace = 'migrate-debian';
  await workloadsIn(namespace).addClaim('data', 'local');
  const tree = await plant(namespace);
  const move = movesOf(namespace).start('--to-class=migrate-late', `--copy-image=${DEBIAN}`);
  await move.until(async () => (await api.list(Job, { namespace })).length === 1);
  expectResult(await move.ended, { status: 0, outcome: 'Moved', live: false });
  expect(await survey(namespace)).toBe(tree);
});

test.concurrent('a ReadWriteOncePod claim is moved offline, between its pod and the next', async () => {
  const namespace = 'migrate-single';
  await workloadsIn(namespace).addClaim('data', 'local', '300Mi', { accessModes: ['ReadWriteOncePod'] });
  const writer = writerIn(namespace);
  await writer.deploy();
  const result = await movesOf(namespace).start('--to-class=migrate-late', '--evict').ended;
  expectResult(result, {
    status: 0,
    outcome: 'Moved',
    live: false,
    lines: expect.stringContaining('ReadWriteOncePod'),
  });
  await writer.expectWhole();
});

onPrivateCluster('the new volume lands on the node that a Deployment without pods selects', async () => {
  const namespace = 'migrate-idle';
  const { addClaim, volumeOf } = workloadsIn(namespace);
  await addClaim('data', 'migrate-pinned', '300Mi', { node: 'node-a' });
  await volumeOf('data');
  const metadata = { labels: { app: 'idle' } };
  const nodeSelector = { 'kubernetes.io/hostname': 'node-b' };
  const spec = { nodeSelector, containers: [mounting(BUSYBOX, 'idle', 'true')], volumes };
  await api.create(Deployment, {
    metadata: { namespace, name: 'idle' },
    spec: { replicas: 0, selector: { matchLabels: metadata.labels }, template: { metadata, spec } },
  });
  expect(await migrate(namespace, '--to-class=migrate-zonal')).toContain('is now on volume');
  const [term] = (await volumeOf('data')).spec!.nodeAffinity!.required!.nodeSelectorTerms;
  expect(term!.matchExpressions).toMatchObject([{ values: ['zone-b'] }]);
});
