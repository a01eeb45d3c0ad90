// The tests build on each other, in order.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import {
  ConfigMap,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  ServiceAccount,
} from '@stowage/reconcile';
import { eventually, execute } from '@stowage/testing';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { connect } from 'node:tls';
import { BUSYBOX } from '../tools/src/cluster/real-cluster.ts';
import { HELM_4 } from '../tools/src/toolsets.ts';
import { binOf } from '../tools/src/workspace.ts';
import { api, cluster, errorsLoggedIn, isPrivateCluster, kubectl, restrictedNamespace } from './support.ts';

const Mi = 2 ** 20;
const PATIENCE = { withinMs: 180_000 };
// On kind a volume is a hostPath, of which the kubelet has no figures.
const MEASURABLE = isPrivateCluster;
const home = 'decorator';
const data = { namespace: 'decorated', name: 'data' };
const helm = await cluster.helm(HELM_4);
const authority = join(dirname(cluster.kubeconfig), 'kubelet-authority.crt');

const release = (...values: string[]) =>
  helm(
    ...['upgrade', '--install', home, 'charts/volume-decorator', '-n', home],
    ...['crds.keep=false', 'usage.interval=1s', ...values].map((value) => `--set=${value}`),
  );
const inPod = (script: string) => kubectl('exec', '-n', data.namespace, data.name, '--', 'sh', '-ec', script);
const usedBytes = async () => 1024 * Number((await inPod('df -Pk /data')).split('\n')[1]!.split(/ +/)[2]);
const stored = async () =>
  JSON.parse(await kubectl('get', 'pvcr', data.name, '-n', data.namespace, '-ojson')).status;

async function reported(...flags: string[]) {
  const args = ['report', `--kubeconfig=${cluster.kubeconfig}`, '-n', data.namespace, '-ojson', ...flags];
  return JSON.parse(await execute(process.execPath, [binOf('volume-decorator'), ...args])).claims[0];
}

/** The root of the chain that the kubelet of the pod's node shows, which it has signed itself. */
async function kubeletAuthority() {
  const { status } = (await api.get(Node, { name: (await api.get(Pod, data))!.spec!.nodeName! }))!;
  const host = status!.addresses!.find(({ type }) => type === 'InternalIP')!.address;
  const socket = connect({
    host,
    port: status!.daemonEndpoints!.kubeletEndpoint!.Port,
    rejectUnauthorized: false,
  });
  await once(socket, 'secureConnect');
  const { raw } = socket.getPeerCertificate(true).issuerCertificate;
  socket.destroy();
  return new X509Certificate(raw).toString();
}

async function expectAWriteToShow(source: string, ...flags: string[]) {
  if (!MEASURABLE) {
    await eventually(async () => expect((await stored()).usage.reason).toBe('NotReported'), PATIENCE);
    expect((await reported(`--usage-source=${source}`, ...flags)).usage.reason).toBe('NotReported');
    return;
  }
  await eventually(
    async () => expect((await stored()).usage).toMatchObject({ source, inodes: expect.any(Number) }),
    PATIENCE,
  );
  const before = await usedBytes();
  await inPod(`dd if=/dev/zero of=/data/${source} bs=20M count=1 conv=fsync`);
  const after = await usedBytes();
  expect(Math.round((after - before) / Mi)).toBe(20);

  await eventually(async () => {
    const [object, report] = [await stored(), await reported(`--usage-source=${source}`, ...flags)];
    expect([object.usage.reason, report.usage.reason, report.usageBytes]).toEqual([
      undefined,
      undefined,
      after,
    ]);
    // The object may keep a sample from the last moment of the write.
    expect(Math.abs(object.usageBytes - after)).toBeLessThan(after / 20);
  }, PATIENCE);
}

beforeAll(async () => {
  await restrictedNamespace(home);
  await kubectl('create', 'namespace', data.namespace);
  await eventually(async () => (await api.get(ServiceAccount, { ...data, name: 'default' })) !== undefined);
  await api.create(PersistentVolumeClaim, {
    metadata: data,
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });
  await api.create(Pod, {
    metadata: data,
    spec: {
      terminationGracePeriodSeconds: 0,
      containers: [
        {
          name: 'app',
          image: BUSYBOX,
          command: ['sleep', '3600'],
          volumeMounts: [{ name: 'data', mountPath: '/data' }],
        },
      ],
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName: data.name } }],
    },
  });
  await helm('dependency', 'build', 'charts/volume-decorator');
});

afterAll(async () => {
  const name = (await api.get(PersistentVolumeClaim, data))?.spec?.volumeName ?? '';
  await helm('uninstall', home, '-n', home, '--wait', '--ignore-not-found');
  await kubectl('delete', 'namespace', home, data.namespace, '--timeout=3m');
  await eventually(async () => (await api.get(PersistentVolume, { name })) === undefined, PATIENCE);
});

test("by default a self-signed kubelet is not trusted, and the object and the chart's notes say what to set", async () => {
  expect(await release()).toMatch(/UntrustedCertificate[^]*usage\.kubelet\.caConfigMap/);
  const usage = {
    reason: 'UntrustedCertificate',
    message: expect.stringContaining('usage.kubelet.caConfigMap'),
  };
  await eventually(async () => expect(await stored()).toMatchObject({ use: 'InUse', usage }), PATIENCE);
});

test('a pod writes 20 MiB, and the object and the report show it, straight from the kubelet', async () => {
  await kubectl('wait', '--for=condition=Ready', '-n', data.namespace, `pod/${data.name}`, '--timeout=3m');
  const certificate = await kubeletAuthority();
  await writeFile(authority, certificate);
  await api.create(ConfigMap, {
    metadata: { namespace: home, name: 'kubelet' },
    data: { 'ca.crt': certificate },
  });
  await release('usage.kubelet.caConfigMap=kubelet');
  await expectAWriteToShow('kubelet', `--kubelet-certificate-authority=${authority}`);
});

test('and through the API server', async () => {
  await release('usage.source=apiserver');
  await expectAWriteToShow('apiserver');
  expect(await errorsLoggedIn(home)).toEqual([]);
});

test('the last sample outlives the pod', async () => {
  const { usageBytes } = await stored();
  await kubectl('delete', 'pod', data.name, '-n', data.namespace);
  await eventually(async () =>
    expect(await stored()).toMatchObject({ use: 'Unreferenced', usage: { reason: 'NotMounted' } }),
  );
  expect([(await stored()).usageBytes, (await reported()).usageBytes]).toEqual([usageBytes, usageBytes]);
});
