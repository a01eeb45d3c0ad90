// The tests follow one release, in order.
import { afterAll, expect, test } from '@jest/globals';
import { Node, Pod } from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { mount, OWNED } from '../packages/dws-clientmount/test/fixtures.ts';
import { STAND_INS } from '../packages/dws-clientmount/test/node/namespace.ts';
import { objectsOf } from '../packages/dws-clientmount/test/node/objects.ts';
import { BUSYBOX } from '../tools/src/cluster/real-cluster.ts';
import { HELM_4 } from '../tools/src/toolsets.ts';
import { api, cluster, errorsLoggedIn, kubectl } from './support.ts';

const HOME = 'mounter';
const FOLDER = '/run/stowage-mounter';
const TARGET = `${FOLDER}/mnt/job`;

const helm = await cluster.helm(HELM_4);
const node = (await api.list(Node)).find(({ status }) => status?.nodeInfo?.kubeletVersion)!.metadata.name;
const objects = objectsOf(api, node);

const values = {
  mode: 'mount',
  mount: { roots: [`${FOLDER}/mnt`], stateDir: `${FOLDER}/state`, lvmConfigDir: `${FOLDER}/lvm` },
  crds: { keep: false },
  extraVolumes: [{ name: 'helper', configMap: { name: 'helper', defaultMode: 0o755 } }],
  extraVolumeMounts: [{ name: 'helper', mountPath: '/usr/sbin/mount.lustre', subPath: 'mount.lustre' }],
};
const settings = Object.entries(values).map(([key, value]) => `--set-json=${key}=${JSON.stringify(value)}`);
const release = ['mounter', 'charts/dws-clientmount', '-n', HOME, '--wait', ...settings];

/** Runs a script in a pod that started before the mount, and is told of mounts only by the node. */
const onNode = (script: string) => kubectl('exec', '-n', node, 'witness', '--', 'sh', '-ec', script);
const mountsOnNode = () => onNode(`grep -c ' ${TARGET} ' /proc/mounts || true`).then(Number);

afterAll(async () => {
  await helm('uninstall', 'mounter', '-n', HOME, '--wait', '--ignore-not-found');
  await kubectl('delete', 'namespace', HOME, node, '--ignore-not-found', '--timeout=2m');
});

test("the DaemonSet's mount is visible on the node, and belongs to the job's user", async () => {
  for (const namespace of [HOME, node]) await kubectl('create', 'namespace', namespace);
  await kubectl('create', 'configmap', 'helper', '-n', HOME, `--from-file=${STAND_INS}/mount.lustre`);
  const volumeMounts = [{ name: 'node', mountPath: FOLDER, mountPropagation: 'HostToContainer' }];
  await eventually(() =>
    api.create(Pod, {
      metadata: { namespace: node, name: 'witness' },
      spec: {
        nodeName: node,
        terminationGracePeriodSeconds: 0,
        containers: [{ name: 'shell', image: BUSYBOX, command: ['sleep', '3600'], volumeMounts }],
        volumes: [{ name: 'node', hostPath: { path: FOLDER, type: 'DirectoryOrCreate' } }],
      },
    }),
  );
  await helm('dependency', 'build', 'charts/dws-clientmount');
  await helm('install', ...release);
  await kubectl('wait', '--for=condition=Ready', '-n', node, 'pod/witness', '--timeout=2m');

  await objects.mounted('job', [mount({ mountPath: TARGET, ...OWNED })]);
  expect(await mountsOnNode()).toBe(1);
  expect(await onNode(`echo results > ${TARGET}/file; stat -c %u ${TARGET}`)).toBe('1000\n');
  expect(await errorsLoggedIn(HOME)).toEqual([]);
});

test('the mount outlives its pod, and the next pod adds none and unmounts it', async () => {
  await kubectl('delete', 'pods', '--all', '-n', HOME);
  await objects.mounted('later', [mount({ mountPath: `${TARGET}-later` })]);
  expect([await mountsOnNode(), await onNode(`cat ${TARGET}/file`)]).toEqual([1, 'results\n']);

  for (const name of ['job', 'later']) await objects.deleted(name);
  expect([
    await mountsOnNode(),
    await onNode(`find ${FOLDER}/mnt ${FOLDER}/state/records -mindepth 1`),
  ]).toEqual([0, '']);
});
