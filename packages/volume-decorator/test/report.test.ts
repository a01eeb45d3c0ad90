// The tests share one cluster, in which only one of them runs the controller.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { CoreEvent } from '@stowage/claims';
import { startKubelet } from '@stowage/kubelet-stats/test/kubelet.ts';
import { Gi, Mi, volumeStats } from '@stowage/kubelet-stats/test/summaries.ts';
import {
  CronJob,
  Namespace,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StorageClass,
} from '@stowage/reconcile';
import { eventually, startCluster, startProxy } from '@stowage/testing';
import { execFile } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { connectAs } from '../../../libs/reconcile/src/cli/command.ts';
import { PersistentVolumeClaimRuntime as Runtime } from '../src/api.ts';
import { Claims } from '../src/facts/claim.ts';
import { observe, observed } from '../src/observe.ts';
import { helpersFor, operatorWith } from './harness.ts';
import { claimSpec, podSpec } from './manifests.ts';

const cluster = await startCluster({ controllerManager: false });
const { api, folder } = cluster;
const { shows, change, remove } = helpersFor(cluster);
const kubelet = await startKubelet(cluster, 'node-a');
afterAll(async () => {
  kubelet.stop();
  await cluster.stop();
});

const BIN = fileURLToPath(new URL('../dist/stowage-volume-decorator.js', import.meta.url));

/** The command, into a pipe. */
const run = (kubeconfig: string, ...args: string[]) =>
  new Promise<{ status: unknown; stdout: string; stderr: string }>((resolve) => {
    const env = { HOME: folder, TERM: 'xterm' };
    const command = [BIN, 'report', `--kubeconfig=${kubeconfig}`, ...args];
    execFile(process.execPath, command, { env }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });

async function json(kubeconfig: string, ...args: string[]) {
  const { status, stdout, stderr } = await run(kubeconfig, '-ojson', ...args);
  expect([status, stderr]).toEqual([0, '']);
  return JSON.parse(stdout);
}

async function createVolume(name: string, claim: PersistentVolumeClaim['metadata'], phase: string) {
  const { namespace, uid, labels } = claim;
  const spec = {
    accessModes: ['ReadWriteOnce'],
    capacity: { storage: '1Gi' },
    hostPath: { path: `/none/${name}` },
    claimRef: { namespace, name: claim.name, uid },
  };
  await api.setStatus(
    PersistentVolume,
    await api.create(PersistentVolume, { metadata: { name, labels }, spec }),
    { phase },
  );
}

async function createBound(namespace: string, name: string, labels = {}) {
  const spec = claimSpec({ volumeName: `pv-${name}` });
  const claim = await api.create(PersistentVolumeClaim, { metadata: { namespace, name, labels }, spec });
  await api.setStatus(PersistentVolumeClaim, claim, { phase: 'Bound', capacity: { storage: '1Gi' } });
  await createVolume(`pv-${name}`, claim.metadata, 'Bound');
  return claim.metadata;
}

/** A kubeconfig whose context is in `shop`, with these arguments of `kubectl create role` and `clusterrole`. */
async function user(name: string, roles: { role?: string; clusterrole?: string }) {
  const account = `shop:${name}`;
  await cluster.kubectl('create', 'serviceaccount', name, '-n', 'shop');
  for (const [kind, resources] of Object.entries(roles)) {
    await cluster.kubectl('create', kind, name, '-n', 'shop', '--verb=get,list', `--resource=${resources}`);
    await cluster.kubectl(
      'create',
      `${kind}binding`,
      name,
      '-n',
      'shop',
      `--${kind}=${name}`,
      `--serviceaccount=${account}`,
    );
    await eventually(() =>
      cluster.kubectl(
        'auth',
        'can-i',
        'list',
        resources.split(',')[0]!,
        '-n',
        'shop',
        `--as=system:serviceaccount:${account}`,
      ),
    );
  }
  const config = JSON.parse(await readFile(cluster.kubeconfig, 'utf8'));
  config.users[0].user = { token: (await cluster.kubectl('create', 'token', name, '-n', 'shop')).trim() };
  config.contexts[0].context.namespace = 'shop';
  await writeFile(join(folder, name), JSON.stringify(config));
  return join(folder, name);
}

for (const name of ['shop', 'lab']) await api.create(Namespace, { metadata: { name } });
const orders = await createBound('shop', 'orders', { app: 'db' });
const exports = await createBound('shop', 'exports');
const trial = await createBound('lab', 'trial');
await createVolume('pv-old', { ...trial, name: 'old' }, 'Released');
const database = await api.create(Pod, {
  metadata: { namespace: 'shop', name: 'db' },
  spec: podSpec('orders', { nodeName: 'node-a' }),
});
kubelet.volumes[database.metadata.uid] = [volumeStats(950 * Mi, {}, 'orders')];
const template = { spec: podSpec('exports', { restartPolicy: 'Never' }) };
await api.create(CronJob, {
  metadata: { namespace: 'shop', name: 'nightly' },
  spec: { schedule: '@daily', jobTemplate: { spec: { template } } },
});
const admin = cluster.kubeconfig;
const tenant = await user('tenant', { role: 'pvc,pods' });
const names = (entries: { name: string }[]) => entries.map(({ name }) => name);

test('with nothing installed, it prints plain text into a pipe', async () => {
  const { status, stdout, stderr } = await run(admin, '-A', '--usage-source=kubelet');
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout.split('\n').slice(0, 4)).toEqual([
    'NAMESPACE  NAME     STATE         USED BY          SIZE  USAGE                IDLE',
    'lab        trial    Unreferenced  -                 1Gi  NotMounted              ?',
    'shop       exports  Idle          cronjob/nightly   1Gi  NotMounted              ?',
    'shop       orders   InUse         pod/db            1Gi  ████████  95% 950Mi     -',
  ]);
  expect(stdout).toMatch(
    /^shop\/orders: NearlyFull[^]*^pv-old +1Gi +- +lab\/old +\w+ +Retained[^]*^Could be freed: 2Gi. Another 1Gi/m,
  );
});

test('it only reads, and prefers the API server where that is allowed', async () => {
  const proxy = await startProxy(cluster);
  try {
    expect((await json(proxy.kubeconfig, '-A', '-l', 'app')).claims).toMatchObject([
      { usage: { source: 'apiserver' } },
    ]);
    expect(
      proxy.requests.filter(({ verb }) => verb !== 'get' && verb !== 'list').map(({ resource }) => resource),
    ).toEqual(['selfsubjectaccessreviews']);
  } finally {
    proxy.close();
  }
});

test('it asks the kubelets where only that is allowed', async () => {
  const report = await json(
    await user('monitor', { clusterrole: 'pvc,pods,nodes,nodes/stats' }),
    '--nearly-full',
  );
  expect(report).toMatchObject({
    usageSource: 'kubelet',
    claims: [{ name: 'orders', usageBytes: 950 * Mi }],
  });
});

test.each([
  [['-n', 'lab'], ['trial'], ['pv-old'], 2 * Gi],
  [['-n', 'shop', '--unused'], ['exports'], [], Gi],
  [['-A', '-l', 'app in (db, web)'], ['orders'], [], 0],
])('%j shows %j and %j, and asks no node of another claim', async (args, claims, volumes, total) => {
  const before = kubelet.requests.length;
  const report = await json(admin, '--usage-source=kubelet', ...args);
  expect([names(report.claims), names(report.unclaimedVolumes), report.unusedBytes.total]).toEqual([
    claims,
    volumes,
    total,
  ]);
  expect(kubelet.requests.length - before).toBe(args.includes('lab') ? 0 : 1);
});

test('an empty namespace in the context means default, as it does to kubectl', async () => {
  const config = JSON.parse(await readFile(admin, 'utf8'));
  config.contexts[0].context.namespace = '';
  await writeFile(join(folder, 'blank'), JSON.stringify(config));
  expect(await json(join(folder, 'blank'))).toMatchObject({ namespace: 'default', claims: [] });
});

test('with rights in one namespace, it shows what it can and says what it cannot', async () => {
  const before = kubelet.requests.length;
  const { claims, notes, freeableBytes } = await json(tenant, '-A');
  expect([claims[0].freeable, freeableBytes]).toEqual([false, undefined]);
  expect(claims).toMatchObject([
    { name: 'exports', statuses: ['Available'] },
    { name: 'orders', statuses: ['InUse'], usage: { reason: 'Forbidden' } },
  ]);
  expect(notes.join('\n')).toMatch(
    /so this is only shop[^]*volumes without a claim[^]*cronjobs.*shows as Unreferenced/,
  );
  expect(kubelet.requests).toHaveLength(before);

  const { stdout, stderr } = await run(tenant, '-o', 'csv');
  expect([stdout.trim().split('\n').length, stderr]).toEqual([
    3,
    expect.stringContaining('You may not list'),
  ]);
});

test.each([
  [['-n', 'lab'], 1, 'You may not list persistentvolumeclaims or pods in namespace lab'],
  [['-n', 'shop', '-A'], 2, 'exclude each other'],
  [['-o', 'yaml'], 2, 'Expected one of table, wide, json, csv'],
  [['orders', '-A'], 2, 'exclude each other'],
  [['--by', 'team'], 2, 'label=KEY'],
  [['pvc/odrers'], 1, 'There is no claim shop/odrers'],
  [['--nearly-full-percent=0.9'], 2, 'from 1 to 100'],
  [['--usage-source=none', '--kubelet-insecure-tls'], 2, 'has no effect'],
  [['--kubelet-certificate-authority', BIN], 2, 'Expected a file of PEM certificates'],
])('%j fails with %i, and names the cause', async (args, status, cause) => {
  expect(await run(tenant, ...args)).toEqual({ status, stdout: '', stderr: expect.stringContaining(cause) });
});

test("it agrees with the controller, and uses its history, but never a namesake's", async () => {
  await cluster.install(Runtime);
  const manager = await cluster.run(operatorWith({ usageSource: 'kubelet' }));
  const { summary, usageHistory, idleAttachments, totals, workloads, ...stored } = (
    await shows(orders, { usageBytes: 950 * Mi })
  ).status!;
  for (const claim of [exports, trial]) await shows(claim, { idleSince: expect.any(String) });
  await manager.stop();
  expect((await json(admin, '-l', 'app', '-A', '--usage-source=kubelet')).claims).toMatchObject([stored]);

  const idleSince = '2020-01-01T00:00:00Z';
  for (const claim of [exports, trial])
    await change(Runtime, claim, (runtime) => api.setStatus(Runtime, runtime, { idleSince }));
  await change(PersistentVolumeClaim, trial, (claim) =>
    api.patch(PersistentVolumeClaim, claim, { metadata: { finalizers: null } }),
  );
  await remove(PersistentVolumeClaim, trial);
  await api.create(PersistentVolumeClaim, {
    metadata: { namespace: 'lab', name: 'trial' },
    spec: claimSpec(),
  });
  const { claims } = await json(admin, '-A', '--usage-source=none');
  expect(claims.map(({ idleSince, usageBytes }: typeof stored) => idleSince ?? usageBytes)).toEqual([
    undefined,
    idleSince,
    950 * Mi,
  ]);

  const usage = { reason: 'UntrustedCertificate' };
  await change(Runtime, orders, (runtime) => api.setStatus(Runtime, runtime, { usage }));
  expect((await json(admin, '-A', '-l', 'app', '--usage-source=none')).claims).toMatchObject([{ usage }]);

  // When nobody has asked the kubelet, the report must not say that it has no figures.
  await change(Runtime, orders, (runtime) =>
    api.setStatus(Runtime, runtime, { usage: { reason: 'Disabled' } }),
  );
  const viewer = await user('viewer', { role: `pvc,pods,${Runtime.plural}.${Runtime.group}` });
  expect((await json(viewer, '-l', 'app')).claims).toMatchObject([{ usage: { reason: 'Forbidden' } }]);
});

describe('during a move', () => {
  const namespace = 'moving';
  const HOLD = 'stowage.dev/migration';
  const old = { name: 'pv-data' };
  const release = (ref: { name: string }) =>
    change(PersistentVolume, ref, (volume) => api.setStatus(PersistentVolume, volume, { phase: 'Released' }));
  let journal: Record<string, unknown>;
  const record = (fields: object) =>
    change(PersistentVolume, old, (volume) =>
      api.patch(PersistentVolume, volume, {
        metadata: {
          labels: { 'stowage.dev/migrating': 'key' },
          annotations: { [HOLD]: JSON.stringify({ ...journal, ...fields }) },
        },
      }),
    );

  // The claim is locked, its volume is between two claims, and so is a new one that has yet to be lent to the copy.
  beforeAll(async () => {
    await api.create(Namespace, { metadata: { name: namespace } });
    const data = await createBound(namespace, 'data');
    journal = {
      version: 1,
      phase: 'Copying',
      claim: { namespace, name: 'data', uid: data.uid, spec: claimSpec({ volumeName: old.name }) },
      reclaimPolicy: 'Delete',
      target: { spec: claimSpec({ storageClassName: 'fast' }), reclaimPolicy: 'Delete' },
      copier: { namespace, image: 'copier', deadlineSeconds: 3600 },
    };
    await record({});
    await release(old);
    await change(PersistentVolumeClaim, data, (claim) =>
      api.patch(PersistentVolumeClaim, claim, { metadata: { finalizers: [HOLD] } }),
    );
    await remove(PersistentVolumeClaim, data);
    const target = await createBound(namespace, `stowage-move-${data.uid}-target`);
    await release({ name: `pv-${target.name}` });
  });

  test('it shows the move, and offers none of its volumes or claims as waste', async () => {
    const { stdout } = await run(admin, '-n', namespace, '--usage-source=none');
    expect(stdout).toMatch(
      /^data +Moving [^]*^MOVES\nmoving\/data: Copying, from volume pv-data\n {2}Claim data/m,
    );
    expect(stdout).toMatch(/^Could be freed: nothing.$/m);
    expect(stdout).not.toMatch(/FINDINGS|WITHOUT A CLAIM/);
    expect(await json(admin, '-n', namespace, '--unused')).toMatchObject({
      claims: [],
      unclaimedVolumes: [],
    });
  });

  test('one who may not list volumes sees the move by its marks', async () => {
    const { claims } = await json(await user('claims', { clusterrole: 'pvc,pods' }), '-n', namespace);
    const moving = { use: 'InUse', findings: [], move: 'The claim is part of a move' };
    expect(claims).toMatchObject([moving, moving]);
  });

  test.each([
    ['held up', { note: { text: 'the quota is full', blocked: true } }, 'the quota is full'],
    ['overdue', { copier: { namespace, image: 'copier', deadlineSeconds: 0 } }, 'past its deadline'],
  ])('a move that is %s is a finding', async (_, fields, cause) => {
    await record(fields);
    expect((await json(admin, '-n', namespace)).claims).toMatchObject([
      {
        findings: [
          {
            reason: 'MoveBlocked',
            message: expect.stringContaining(cause),
            command: 'kubectl stowage migrate data -n moving',
          },
        ],
      },
      { findings: [] },
    ]);
  });
});

test('it names a class that is missing, also in the beta annotation, and a node that is gone', async () => {
  const namespace = 'causes';
  await api.create(Namespace, { metadata: { name: namespace } });
  const annotations = { 'volume.beta.kubernetes.io/storage-class': 'dsik' };
  await api.create(PersistentVolumeClaim, {
    metadata: { namespace, name: 'beta', annotations },
    spec: claimSpec(),
  });
  await createBound(namespace, 'local');
  const matchExpressions = [{ key: 'kubernetes.io/hostname', operator: 'In', values: ['node-b'] }];
  await change(PersistentVolume, { name: 'pv-local' }, (volume) =>
    api.patch(PersistentVolume, volume, {
      spec: { nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } } },
    }),
  );
  const finding = (reason: string, name: string) => [{ reason, message: expect.stringContaining(name) }];
  expect((await json(admin, '-n', namespace)).claims).toMatchObject([
    { storageClass: 'dsik', findings: finding('ClassMissing', 'dsik') },
    { findings: finding('NodeGone', 'node-b') },
  ]);

  const none = [{ findings: [] }, { findings: [] }];
  const blind = await user('blind', { clusterrole: 'pvc,pods,pv' });
  expect((await json(blind, '-n', namespace)).claims).toMatchObject(none);
  await api.create(StorageClass, { metadata: { name: 'dsik' }, provisioner: 'example.org/none' });
  await api.create(Node, { metadata: { name: 'b', labels: { 'kubernetes.io/hostname': 'node-b' } } });
  expect((await json(admin, '-n', namespace)).findings).toMatchObject([{ reason: 'WaitingForProvisioner' }]);
});

test('one claim is described in full, and --fail-on goes by its worst finding', async () => {
  const failing = (severity: string) =>
    run(admin, 'shop/orders', '--usage-source=kubelet', `--fail-on=${severity}`);
  const [lenient, strict] = [await failing('critical'), await failing('Warning')];
  expect([lenient.status, strict.status, strict.stderr]).toEqual([
    0,
    1,
    'Findings of severity warning or worse: 1\n',
  ]);
  expect(strict.stdout).toMatch(
    /^Labels: +app=db$[^]*^Disk: +\/none\/pv-orders$[^]*^Used by: +pod\/db$[^]*^Usage: +95%[^]*NearlyFull/m,
  );
  expect(strict.stdout).not.toContain('exports');
});

test('it knows of a grow-limit on the namespace, and of a mount that the kubelet failed at', async () => {
  await cluster.kubectl('annotate', 'namespace', 'shop', 'stowage.dev/grow-limit=5Gi');
  const involvedObject = { kind: 'Pod', namespace: 'shop', name: 'db', uid: database.metadata.uid };
  for (const name of ['pv-orders', 'settings']) {
    const message = `MountVolume.SetUp failed for volume "${name}" : no`;
    await api.create(CoreEvent, {
      metadata: { namespace: 'shop', name },
      involvedObject,
      reason: 'FailedMount',
      message,
    });
  }
  const { cache } = await (
    await connectAs('test', { kubeconfig: admin }, new AbortController().signal)
  ).snapshot({ sources: [Claims, ...observed] });
  const facts = observe(cache.get(Claims, orders)!, cache);
  expect([facts.growLimitBytes(), facts.mountErrors]).toMatchObject([
    5 * Gi,
    [{ message: expect.stringContaining('pv-orders') }],
  ]);
});

test('a name of 200,000 bytes makes neither a large runtime object nor a large table', async () => {
  const [namespace, long] = ['long', 'x'.repeat(200_000)];
  await api.create(Namespace, { metadata: { name: namespace } });
  const ownerReferences = [
    { apiVersion: `${long}.org/v1`, kind: long, name: long, uid: long, controller: true },
  ];
  const claims = {
    owned: { metadata: { ownerReferences } },
    classy: { metadata: { annotations: { 'volume.beta.kubernetes.io/storage-class': long } } },
    homely: { metadata: { annotations: { 'stowage.dev/pool': 'homes', 'stowage.dev/user': long } } },
    named: { spec: { volumeName: long } },
  };
  for (const [name, { metadata, spec }] of Object.entries<{ metadata?: object; spec?: object }>(claims))
    await api.create(PersistentVolumeClaim, {
      metadata: { namespace, name, ...metadata },
      spec: claimSpec(spec),
    });
  await api.create(Pod, { metadata: { namespace, name: 'p' }, spec: podSpec(long) });

  const manager = await cluster.run(operatorWith());
  for (const name of Object.keys(claims))
    expect(
      JSON.stringify((await shows({ namespace, name }, { statuses: ['Creating'] })).status).length,
    ).toBeLessThan(3000);
  await manager.stop();
  for (const format of ['table', 'wide', 'csv', 'json', 'html']) {
    const { stdout } = await run(admin, '-n', namespace, '-o', format);
    expect([format, stdout.includes('ClaimMissing'), stdout.length < 20_000]).toEqual([format, true, true]);
  }
});
