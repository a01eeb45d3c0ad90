import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Job, PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { eventually, execute } from '@stowage/testing';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, symlink } from 'node:fs/promises';
import { ROOT } from '../tools/src/workspace.ts';
import { plant, survey } from './nuxeo-pvc-files.ts';
import { api, cluster, isPrivateCluster, kubectl } from './support.ts';
import { addClass, PATIENCE, workloadsIn } from './workloads.ts';

const NAMESPACES = ['migrate-back', 'migrate-shared', 'migrate-zonal', 'migrate-copies'];
const LATE = { volumeBindingMode: 'WaitForFirstConsumer' };
const inZoneA = [{ matchLabelExpressions: [{ key: 'topology.kubernetes.io/zone', values: ['zone-a'] }] }];
const CLASSES = {
  'migrate-never': [{}, { ...LATE, provisioner: 'example.org/none' }],
  'migrate-filer': [{ furnished: 'true' }, LATE],
  'migrate-shared': [{ folder: 'exports/migrate' }],
  'migrate-zonal': [{ topology: 'zone' }, LATE],
  'migrate-in-a': [{ topology: 'zone' }, { allowedTopologies: inZoneA }],
};

const plugins = `${cluster.kubeconfig}.plugins`;
const env = { ...process.env, PATH: `${plugins}:${process.env['PATH']}` };
const words = (namespace: string, args: string[]) =>
  ['stowage', 'migrate', 'data', '-n', namespace, '--yes', `--kubeconfig=${cluster.kubeconfig}`].concat(args);
const migrate = (namespace: string, ...args: string[]) =>
  execute(cluster.kubectlPath, words(namespace, args), { env });

const setPolicy = (volume: string, policy: string) =>
  kubectl('patch', 'pv', volume, '-p', JSON.stringify({ spec: { persistentVolumeReclaimPolicy: policy } }));

beforeAll(async () => {
  await mkdir(plugins, { recursive: true });
  await symlink(`${ROOT}packages/kubectl-stowage/dist/kubectl-stowage.js`, `${plugins}/kubectl-stowage`);
  for (const namespace of NAMESPACES) await kubectl('create', 'namespace', namespace);
  for (const [name, [habits, more]] of Object.entries(CLASSES))
    await addClass(name, habits as never, more as never);
});

afterAll(async () => {
  await kubectl('delete', 'namespace', ...NAMESPACES, '--timeout=2m');
  const ours = async () =>
    (await api.list(PersistentVolume)).filter(({ spec }) =>
      NAMESPACES.includes(spec!.claimRef?.namespace ?? ''),
    );
  // As the manual says to delete an old volume.
  for (const { metadata, spec } of await ours())
    if (spec!.persistentVolumeReclaimPolicy === 'Retain') await setPolicy(metadata.name, 'Delete');
  await eventually(async () => expect(await ours()).toEqual([]));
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
    await expect(migrate(namespace, '--to-class=migrate-never', '--copy-deadline=2s')).rejects.toThrow(
      /back on its old volume.*within 2s/,
    );

    const interrupted = spawn(cluster.kubectlPath, words(namespace, ['--to-class=migrate-never']), {
      env,
      stdio: 'ignore',
    });
    await eventually(async () => (await api.list(Job, { namespace })).length === 1, PATIENCE);
    interrupted.kill('SIGINT');
    await once(interrupted, 'exit');
    await setPolicy(old, 'Delete');
    expect(await migrate(namespace, '--abort')).toContain(`back on its old volume ${old}`);

    expect(await migrate(namespace, '--to-class=migrate-filer')).toContain('is now on volume');
    const rootLinks = /^(\. directory.*links=)\d+/m;
    expect((await survey(namespace)).replace(/^\.\/\.snapshot .*\n/m, '').replace(rootLinks, '$1')).toBe(
      tree.replace(rootLinks, '$1'),
    );
    expect(await api.list(PersistentVolumeClaim, { namespace })).toEqual([await claim('data')]);
    expect(await api.list(Job, { namespace })).toEqual([]);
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

// kind has one node, and no figures for its plain folders.
(isPrivateCluster ? test.concurrent : test.skip)(
  'a move stays in its zone, and refuses a size that the files exceed',
  async () => {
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
    await expect(migrate(namespace, '--to-class=migrate-in-a')).rejects.toThrow(/no node .* reaches both/);
    await writer.stop();

    expect(await migrate(namespace, '--size=300Mi', '--copy-namespace=migrate-copies')).toContain(
      'is now on volume',
    );
    const reader = await startPod('reader', { claimName: 'data' });
    expect([reader.node, await reader.sh('md5sum /data/blob')]).toEqual(['node-b', sum]);
  },
);
