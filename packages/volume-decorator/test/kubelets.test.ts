import { afterAll, afterEach, beforeEach, expect, test } from '@jest/globals';
import { usersByClaim } from '@stowage/claims';
import { MAX_REPLY_BYTES } from '@stowage/kubelet-stats';
import { startKubelet, UNNAMED_ADDRESS, type Kubelet } from '@stowage/kubelet-stats/test/kubelet.ts';
import { Gi, Mi, summary, volumeStats } from '@stowage/kubelet-stats/test/summaries.ts';
import {
  Event,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  rbacFor,
  type Controller,
  type Manager,
} from '@stowage/reconcile';
import { eventually, startCluster, startProxy } from '@stowage/testing';
import { writeFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { PersistentVolumeClaimRuntime as Runtime } from '../src/api.ts';
import type { Settings } from '../src/service.ts';
import { helpersFor, operatorWith } from './harness.ts';
import { podSpec } from './manifests.ts';

const cluster = await startCluster({ crds: [Runtime], controllerManager: false });
const { api } = cluster;
const { shows, createClaim, remove } = helpersFor(cluster);
afterAll(() => cluster.stop());
const { kubeconfig, token } = await cluster.accountFor(operatorWith({ usageSource: 'kubelet' }));

let namespace: string;
let manager: Manager | undefined;
let kubelets: Kubelet[];
const at = (name: string) => ({ namespace, name });
beforeEach(async () => {
  [namespace, kubelets] = [await cluster.namespace(), []];
});
afterEach(async () => {
  await manager?.stop();
  for (const kubelet of kubelets) kubelet.stop();
});

async function start(settings: Partial<Settings> = {}, options: object = {}) {
  await manager?.stop();
  const operator = operatorWith({ usageSource: 'kubelet', ...settings });
  manager = await cluster.run({ ...operator, kubeconfig, namespaces: [namespace], ...options });
}

async function node(name = `${namespace}-${kubelets.length}`, address?: string) {
  const kubelet = await startKubelet(cluster, name, address);
  kubelets.push(kubelet);
  return kubelet;
}

/** A claim and its pod, both of this name. Resolves to a function that sets what the kubelet says of them. */
async function mount(name: string, kubelet: Pick<Kubelet, 'name' | 'volumes'>) {
  await createClaim(at(name));
  const { metadata } = await api.create(Pod, {
    metadata: at(name),
    spec: podSpec(name, { nodeName: kubelet.name }),
  });
  const fill = (usedBytes: number, more = {}) => {
    kubelet.volumes[metadata.uid] = [volumeStats(usedBytes, more, name)];
  };
  fill(100 * Mi);
  return fill;
}

/** Resolves once what the kubelet now says has been read and acted on. */
async function asked(kubelet: Kubelet) {
  const before = kubelet.requests.length;
  await eventually(() => kubelet.requests.length >= before + 2 && manager!.idle);
}

const because = (reason: string, words: string) => ({
  usage: { reason, message: expect.stringContaining(words) },
});

test.each([
  ['kubelet', ['nodes', 'nodes/stats']],
  ['apiserver', ['nodes', 'nodes/proxy']],
  ['none', ['nodes']],
] as const)('the source %s may read %j, and no more of nodes', (usageSource, expected) => {
  const [{ rules }] = rbacFor(operatorWith({ usageSource })) as [{ rules: { resources: string[] }[] }];
  expect(rules.flatMap(({ resources }) => resources).filter((name) => name.startsWith('nodes'))).toEqual(
    expected,
  );
});

// These claims have no volume, which the kubelets' figures do not need.
const UNBOUND = { reason: 'NoMatchingVolume' };

test('one request serves all claims of a node, and a node without claims gets none', async () => {
  const [busy, bare] = [await node(), await node()];
  for (const name of ['a', 'b', 'c']) await mount(name, busy);
  await api.create(Pod, { metadata: at('plain'), spec: podSpec('', { nodeName: bare.name, volumes: [] }) });
  await start({ usageInterval: 3600 });
  const usage = { usedBytes: 100 * Mi, inodesUsed: 10, time: volumeStats().time, source: 'kubelet' };
  for (const name of ['a', 'b', 'c']) await shows(at(name), { usageBytes: 100 * Mi, usage });

  await mount('late', busy);
  await shows(at('late'), { use: 'InUse', usage: { reason: 'NotReported' } });
  await eventually(() => manager!.idle);
  expect(busy.requests).toEqual([{ url: '/stats/summary', authorization: `Bearer ${token}` }]);
  expect(bare.requests).toEqual([]);
});

test('a small move, or a restart, costs the API server nothing; filling up is a finding and an Event', async () => {
  const proxy = await startProxy(cluster, token);
  const kubelet = await node();
  const fill = await mount('data', kubelet);
  const run = () =>
    start(
      { kubeletCertificateAuthority: cluster.admin.certificateAuthority },
      { kubeconfig: proxy.kubeconfig },
    );
  try {
    await run();
    await shows(at('data'), { usageBytes: 100 * Mi });
    await asked(kubelet);
    const before = proxy.requests.length;
    fill(101 * Mi, { time: '2026-01-20T00:30:00Z' });
    await asked(kubelet);
    expect(proxy.requests.slice(before).filter(({ verb }) => verb !== 'watch')).toEqual([]);
    await run();
    await asked(kubelet);
    expect(proxy.requests.slice(before).filter(({ isWrite }) => isWrite)).toEqual([]);

    fill(950 * Mi);
    await shows(at('data'), { usageBytes: 950 * Mi, findings: [{ reason: 'NearlyFull' }, UNBOUND] });
    await eventually(async () =>
      expect(await api.list(Event, { namespace })).toMatchObject([
        { reason: 'NearlyFull', regarding: { name: 'data' } },
      ]),
    );
  } finally {
    proxy.close();
  }
});

test('the last sample outlives the mount, but not the claim', async () => {
  await mount('data', await node());
  await start();
  await shows(at('data'), { usageBytes: 100 * Mi });
  await remove(Pod, at('data'));
  await shows(at('data'), {
    usageBytes: 100 * Mi,
    usage: { reason: 'NotMounted', time: volumeStats().time },
  });

  await cluster.kubectl('patch', 'pvc', 'data', '-n', namespace, '-p', '{"metadata":{"finalizers":null}}');
  await remove(PersistentVolumeClaim, at('data'));
  const { uid } = (await createClaim(at('data'))).metadata;
  await eventually(async () => {
    const { metadata, status } = (await api.get(Runtime, at('data')))!;
    expect([metadata.ownerReferences![0]!.uid, status!.usageBytes]).toEqual([uid, undefined]);
  });
});

test('nodes that hang delay no other, though they outnumber the workers, and are not asked twice at once', async () => {
  const open = new Set<ServerResponse>();
  for (const hung of [await node(), await node()]) {
    hung.answer = (response) => open.add(response.on('close', () => open.delete(response)));
    await mount(hung.name, hung);
  }
  const sound = await node();
  await mount('data', sound);
  const hanging: number[] = [];
  sound.answer = (response) => {
    hanging.push(open.size);
    response.end(JSON.stringify(summary(sound.volumes)));
  };
  await start({}, { concurrency: 1 });

  await eventually(() => hanging.filter((count) => count >= 2).length >= 2);
  expect(Math.max(...hanging)).toBe(2);
  await shows(at('data'), { usageBytes: 100 * Mi });
});

test('each way in which a node fails is a reason on its own claims, beside the last sample, until it mends', async () => {
  const failures: [string, string, (response: ServerResponse) => void][] = [
    ['Forbidden', 'get on nodes/stats', (response) => response.writeHead(403).end('Forbidden')],
    ['Unreachable', '\\u001b[2Jbroken', (response) => response.writeHead(500).end('\u001b[2Jbroken')],
    ['Unreachable', '302', (response) => response.writeHead(302, { location: '/elsewhere' }).end()],
    ['Unreachable', 'failed with', (response) => response.destroy()],
    ['BadReply', 'is no summary', (response) => response.end('{"node": {}, "pods": [')],
    ['Unreachable', 'timed out', (response) => response.write('{')],
    ['BadReply', 'is no summary', (response) => response.end('null')],
    ['BadReply', 'limit of 16MiB', (response) => response.write(Buffer.alloc(MAX_REPLY_BYTES + 1, ' '))],
  ];
  const failing = await Promise.all(failures.map((_, i) => node(`${namespace}-${i}`)));
  for (const kubelet of failing) await mount(kubelet.name, kubelet);
  const fill = await mount('sound', await node());
  await start();
  for (const { name } of failing) await shows(at(name), { usageBytes: 100 * Mi });

  failures.forEach(([, , answer], i) => (failing[i]!.answer = answer));
  for (const [i, [reason, words]] of failures.entries())
    await shows(at(failing[i]!.name), { usageBytes: 100 * Mi, ...because(reason, words) });
  fill(200 * Mi);
  await shows(at('sound'), { summary: { used: '200Mi (20%)' } });
  expect(manager!.problems).toEqual([]);

  failing[0]!.answer = undefined;
  await shows(at(failing[0]!.name), { summary: { used: '100Mi (10%)' } });
});

test('a node that does not exist, or has no address, is a reason', async () => {
  await api.create(Node, { metadata: { name: 'bare' } });
  for (const name of ['bare', 'missing']) await mount(name, { name, volumes: {} });
  await start();
  await shows(at('bare'), because('NodeUnknown', 'has no address'));
  await shows(at('missing'), because('NodeUnknown', 'does not exist'));
});

test('an untrusted kubelet gets no token, and the reason names the values to set', async () => {
  const kubelet = await node(undefined, UNNAMED_ADDRESS);
  await mount('data', kubelet);
  // The certificate is valid for this name, as a self-signed one is for its node's.
  await mount('by-name', await node('kubernetes', UNNAMED_ADDRESS));
  await start();
  await shows(at('data'), because('UntrustedCertificate', 'usage.kubelet.insecureTls=true'));
  await shows(at('by-name'), { usageBytes: 100 * Mi });
  expect(kubelet.requests).toEqual([]);

  const stranger = join(cluster.folder, 'stranger.crt');
  await writeFile(stranger, rootCertificates[0]!);
  await start({ kubeletCertificateAuthority: stranger });
  await shows(at('by-name'), because('UntrustedCertificate', 'SELF_SIGNED'));

  await start({ kubeletInsecureTls: true });
  await shows(at('data'), { usageBytes: 100 * Mi });
});

test('turning usage off drops the figures, and the findings that rest on them', async () => {
  (await mount('data', await node()))(990 * Mi);
  await start();
  await shows(at('data'), { findings: [{ reason: 'NearlyFull' }, UNBOUND] });
  await start({ usageSource: 'none' });
  const { status } = await shows(at('data'), { usage: { reason: 'Disabled' }, findings: [UNBOUND] });
  expect(status).not.toHaveProperty('usageBytes');
});

test('the gauges tell use, idle time, findings and unclaimed volumes, and forget what is gone', async () => {
  (await mount('full', await node()))(990 * Mi);
  await createClaim(at('spare'));
  const volume = await api.create(PersistentVolume, {
    metadata: { name: 'old' },
    spec: {
      accessModes: ['ReadWriteOnce'],
      capacity: { storage: '2Gi' },
      storageClassName: 'fast',
      hostPath: { path: '/old' },
    },
  });
  await api.setStatus(PersistentVolume, volume, { phase: 'Released' });
  await start({}, { metricsAddress: '127.0.0.1:0' });
  const { status } = await shows(at('spare'), { use: 'Unreferenced' });

  const gauges = async () =>
    (await (await fetch(`http://127.0.0.1:${manager!.ports.metrics}/metrics`)).text()).match(
      /^stowage_(claim|un).*/gm,
    );
  const of = (name: string) => `namespace="${namespace}",persistentvolumeclaim="${name}"`;
  await eventually(async () =>
    expect(await gauges()).toEqual([
      `stowage_claim_use{${of('full')},use="InUse"} 1`,
      `stowage_claim_use{${of('spare')},use="Unreferenced"} 1`,
      `stowage_claim_idle_since_timestamp_seconds{${of('spare')}} ${Date.parse(status!.idleSince!) / 1000}`,
      `stowage_claim_finding{${of('full')},reason="NearlyFull",severity="critical"} 1`,
      ...['full', 'spare'].map(
        (name) => `stowage_claim_finding{${of(name)},reason="NoMatchingVolume",severity="info"} 1`,
      ),
      'stowage_unmeasured_claims{reason="NotMounted"} 1',
      `stowage_unclaimed_volume_capacity_bytes{persistentvolume="old",storageclass="fast",reason="Retained"} ${2 * Gi}`,
    ]),
  );
  await cluster.kubectl('patch', 'pvc', 'spare', '-n', namespace, '-p', '{"metadata":{"finalizers":null}}');
  await remove(PersistentVolumeClaim, at('spare'));
  await eventually(async () => expect(String(await gauges())).not.toContain('spare'));
});

test("a pod's change goes ahead of new samples, which at the start come for every claim", async () => {
  const kubelet = await node();
  for (const name of ['a', 'b']) await mount(name, kubelet);
  await createClaim(at('c'));
  const [poller, decorator] = operatorWith({ usageSource: 'kubelet' }).controllers;
  const order: string[] = [];
  const reconcile: Controller['reconcile'] = async (key, context) => {
    // The only worker is held until the controller has had the samples, and then heard of the pod.
    if (order.push(key) === 1) {
      await eventually(() => kubelet.requests.length >= 2);
      await api.create(Pod, { metadata: at('c'), spec: podSpec('c') });
      await eventually(() => context.cache.find(usersByClaim, `${namespace}/c`).length > 0);
    }
    return decorator!.reconcile(key, context);
  };
  await start({}, { controllers: [poller, { ...decorator, reconcile }], concurrency: 1 });
  await shows(at('b'), { usageBytes: 100 * Mi });
  await shows(at('c'), { use: 'InUse' });
  expect([...new Set(order)]).toEqual(['a', 'c', 'b'].map((name) => `${namespace}/${name}`));
});
