import { afterAll, afterEach, beforeEach, expect, test } from '@jest/globals';
import { isLarger, ResourceQuota } from '@stowage/claims';
import { Gi } from '@stowage/kubelet-stats/test/summaries.ts';
import {
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StatefulSet,
  StorageClass,
} from '@stowage/reconcile';
import {
  eventually,
  execute,
  explore,
  LOCAL_PROVISIONER,
  startCluster,
  startProvisioner,
  startProxy,
} from '@stowage/testing';
import { binOf, ROOT } from '@stowage/tools';
import { setTimeout as sleep } from 'node:timers/promises';
import { annotationsOf } from './facts.ts';
import { claimSpec, helpersFor, operatorFor, startNode } from './harness.ts';

const cluster = await startCluster();
const { api } = cluster;
await startProvisioner(cluster);
const { kubelet, mount, asked } = await startNode(cluster, 'node-a');
const { createClaim, edit, existing, reaches, sizesOf, told } = helpersFor(cluster);
const { kubeconfig, token } = await cluster.accountFor(operatorFor(cluster));
afterAll(() => Promise.all([kubelet.stop(), cluster.stop()]));

const LIMIT = { limit: '10Gi' };
const NO_PORTS = ['--metrics-bind-address=0', '--health-probe-bind-address=0'];
let namespace, data, manager;
const at = (name) => ({ namespace, name });
beforeEach(async () => {
  namespace = await cluster.namespace();
  data = at('data');
});
afterEach(() => manager?.stop());

async function start(options = {}) {
  await manager?.stop();
  const common = { kubeconfig, namespaces: [namespace], metricsAddress: '127.0.0.1:0' };
  manager = await cluster.run({ ...operatorFor(cluster), ...common, ...options });
}

const metrics = async () => (await fetch(`http://127.0.0.1:${manager.ports.metrics}/metrics`)).text();
const stands = ({ name }, state) =>
  eventually(async () =>
    expect(await metrics()).toContain(`persistentvolumeclaim="${name}",state="${state}"} 1`),
  );
const addClass = (name, fields) =>
  api.create(StorageClass, {
    metadata: { name },
    provisioner: LOCAL_PROVISIONER,
    allowVolumeExpansion: true,
    ...fields,
  });
const inNamespace = (apiVersion, kind, spec) =>
  cluster.apply([{ apiVersion, kind, metadata: at('rule'), spec }]);
const resize = (ref, storage) =>
  edit(PersistentVolumeClaim, ref, { spec: { resources: { requests: { storage } } } });

test('each need is one growth, and the limit holds, through a crash, a lost reply or lag at each write', async () => {
  await explore(cluster, {
    operator: () => operatorFor(cluster),
    observe: [PersistentVolumeClaim, PersistentVolume, Pod],
    async steps({ until }) {
      const { createClaim, reaches, told } = helpersFor(cluster, until);
      await createClaim(data, { limit: '2500Mi' });
      const disk = await mount(data);
      await reaches(data, '2Gi');
      await told(data, 'FileSystemNotGrown');
      Object.assign(disk, { bytes: 2 * Gi, used: 2 * Gi });
      await reaches(data, '2500Mi');
    },
    invariants: {
      'never past the limit': (world) =>
        !isLarger(world.get(PersistentVolumeClaim, data)?.spec.resources.requests.storage, '2500Mi'),
    },
  });
});

test("a namespace's limit grows a full claim, says why, and then nothing is written, after a restart either", async () => {
  await edit(Namespace, { name: namespace }, { metadata: { annotations: annotationsOf(LIMIT) } });
  await createClaim(data);
  await createClaim(at('out'), { limit: '0' });
  const [disk] = [await mount(data), await mount(at('out'))];
  const proxy = await startProxy(cluster, token);
  try {
    await start({ kubeconfig: proxy.kubeconfig });
    await told(data, 'Growing', 'from 1Gi to 2Gi, since 90% of its bytes are in use');
    await reaches(data, '2Gi');
    disk.bytes = 2 * Gi;
    await stands(data, 'Enough');
    await manager.stop();

    const before = proxy.writes.length;
    await start({ kubeconfig: proxy.kubeconfig });
    await stands(data, 'Enough');
    await asked();
    expect(proxy.writes.slice(before)).toEqual([]);
    expect(await sizesOf(at('out'))).toEqual(['1Gi', '1Gi']);
    expect(await metrics()).toMatch(/used_ratio.*"data"} 0.4[45][^]*headroom_bytes.*"data"} 8589934592/);
    expect(await metrics()).not.toContain('"out"');
  } finally {
    proxy.close();
  }
});

test("a kubelet's cached sample from before a growth by hand grows nothing, before a restart or after", async () => {
  await createClaim(data, { limit: '1Gi' });
  const disk = await mount(data);
  await start();
  await stands(data, 'LimitReached');
  disk.time = '2040-01-01T00:00:00Z';
  await asked();
  await resize(data, '3Gi');
  await reaches(data, '3Gi');
  await edit(PersistentVolumeClaim, data, { metadata: { annotations: annotationsOf(LIMIT) } });
  await asked();
  await start();
  await asked();
  await stands(data, 'Measuring');
  expect(await sizesOf(data)).toEqual(['3Gi', '3Gi']);
});

test('each obstacle is an Event and a metric on its own claim, and holds up no other', async () => {
  await addClass('fixed', { allowVolumeExpansion: false });
  await addClass('one-folder', { parameters: { folder: 'shared' } });
  await api.create(PersistentVolume, {
    metadata: { name: 'folder' },
    spec: {
      ...{ accessModes: ['ReadWriteOnce'], storageClassName: 'share', capacity: { storage: '1Gi' } },
      csi: {
        ...{ driver: 'nfs.csi.k8s.io', volumeHandle: 'a' },
        volumeAttributes: { server: 'files.example.org', share: '/all', subDir: 'a' },
      },
    },
  });
  await addClass('share', { provisioner: 'nfs.csi.k8s.io' });
  const cases = [
    ['typo', { limit: '10GB' }, 'local', 'InvalidAnnotation', 'grow-limit of claim typo is "10GB"'],
    ['capped', { limit: '1Gi' }, 'local', 'LimitReached', 'grow-limit of claim capped is 1Gi'],
    ['fixed', LIMIT, 'fixed', 'ClassCannotGrow', 'fixed does not set allowVolumeExpansion'],
    ['twin-a', LIMIT, 'one-folder', 'SharedFileSystem', 'not its own'],
    ['twin-b', LIMIT, 'one-folder', 'SharedFileSystem', 'not its own'],
    ['nfs', LIMIT, 'share', 'SharedFileSystem', 'not its own'],
    ['lost', LIMIT, 'local', 'NodeUnknown', 'Node gone does not exist'],
  ];
  for (const [name, annotations, className] of cases) {
    await createClaim(at(name), annotations, claimSpec('1Gi', className));
    await mount(at(name), 0.9, name === 'lost' ? 'gone' : undefined);
  }
  await createClaim(data, LIMIT);
  await mount(data);
  for (const [name] of cases) await reaches(at(name), '1Gi');
  await start();

  await reaches(data, '2Gi');
  for (const [name, , , state, words] of cases) {
    await told(at(name), state, words);
    await stands(at(name), state);
    expect(await sizesOf(at(name))).toEqual(['1Gi', '1Gi']);
  }
});

test('a request that the API server denies is named, and a smaller one is tried', async () => {
  const allow = (storage) =>
    inNamespace('v1', 'LimitRange', { limits: [{ type: 'PersistentVolumeClaim', max: { storage } }] });
  await allow('1Gi');
  await createClaim(data, { ...LIMIT, by: '5Gi' });
  await mount(data);
  await start();
  await told(data, 'RequestDenied', 'maximum storage usage');
  await stands(data, 'RequestDenied');
  // Room for only the last size of a try, since the change may come in the middle of one.
  await allow('2Gi');
  await reaches(data, '2Gi');
});

test('the last few bytes before grow-at count, and the metric follows each sample', async () => {
  await createClaim(data, LIMIT);
  const disk = await mount(data, 0.7998);
  await start();
  await stands(data, 'Enough');
  disk.used = Math.round(0.79995 * Gi);
  await eventually(async () => expect(await metrics()).toMatch(/used_ratio.*"data"} 0.7999/));
  disk.used = Math.round(0.8001 * Gi);
  await reaches(data, '2Gi');
});

test('it takes what a quota has left, names it when it is full, and goes on when it is raised', async () => {
  const setQuota = (size) =>
    inNamespace('v1', 'ResourceQuota', {
      hard: { 'local.storageclass.storage.k8s.io/requests.storage': size },
    });
  await createClaim(data, { ...LIMIT, by: '5Gi' });
  const disk = await mount(data);
  await setQuota('2500Mi');
  await eventually(async () =>
    expect(Object.values((await existing(ResourceQuota, at('rule'))).status.used)).toEqual(['1Gi']),
  );
  await start();
  await reaches(data, '2Gi');
  Object.assign(disk, { bytes: 2 * Gi, used: 2 * Gi });
  await told(data, 'QuotaExceeded', 'ResourceQuota rule');
  await stands(data, 'QuotaExceeded');
  // Room for one size only, since admission may learn of the change in the middle of a try.
  await setQuota('3500Mi');
  await reaches(data, '3Gi');
});

test('a request that the storage refuses is taken back, and only a smaller one follows', async () => {
  await addClass('small', { parameters: { maxSize: '1500Mi' } });
  await createClaim(data, LIMIT, claimSpec('1Gi', 'small'));
  await mount(data);
  await start();
  await told(data, 'ResizeRefused', 'from 2Gi to 1025Mi, since the storage refuses 2Gi: failed to expand');
  await told(data, 'ResizeRefused', 'Set a lower stowage.dev/grow-limit');
  await reaches(data, '1025Mi');
  await edit(PersistentVolumeClaim, data, { metadata: { annotations: annotationsOf({ limit: '1500Mi' }) } });
  await reaches(data, '1500Mi');
});

const addSet = (annotations, replicas) =>
  api.create(StatefulSet, {
    metadata: { ...at('db'), annotations: annotationsOf(annotations) },
    spec: {
      replicas,
      podManagementPolicy: 'Parallel',
      selector: { matchLabels: { app: 'db' } },
      template: { metadata: { labels: { app: 'db' } }, spec: { containers: [{ name: 'db', image: 'db' }] } },
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec() }],
    },
  });

test("a set's limit holds for the moment in which the set is created anew", async () => {
  const first = at('data-db-0');
  await edit(Namespace, { name: namespace }, { metadata: { annotations: annotationsOf(LIMIT) } });
  await addSet({ limit: '1Gi' }, 1);
  const disk = await mount(first);
  await start();
  await stands(first, 'LimitReached');
  disk.time = '2040-01-01T00:00:00Z';
  await asked();
  await cluster.kubectl('delete', 'statefulset', 'db', '-n', namespace, '--cascade=orphan');
  await stands(first, 'Measuring');
  expect(await sizesOf(first)).toEqual(['1Gi', '1Gi']);
});

test('a new replica catches up with a grown peer, and an older one stays', async () => {
  const [first, second, third] = [0, 1, 2].map((ordinal) => at(`data-db-${ordinal}`));
  await addSet(LIMIT, 2);
  await reaches(second, '1Gi');
  // Kubernetes dates an object to the second.
  await sleep(1000);
  await mount(first);
  await start();
  await reaches(first, '2Gi');
  await edit(StatefulSet, at('db'), { spec: { replicas: 3 } });
  await told(third, 'Growing', 'its peer data-db-0 has 2Gi');
  await reaches(third, '2Gi');
  expect(await sizesOf(second)).toEqual(['1Gi', '1Gi']);
});

test("so does a new claim of topolvm's group, unless it brings its volume", async () => {
  const metadata = { name: 'topolvm', annotations: { 'resize.topolvm.io/enabled': 'true' } };
  await addClass('topolvm', { metadata });
  await api.create(PersistentVolume, {
    metadata: { name: 'restored' },
    spec: {
      ...{ accessModes: ['ReadWriteOnce'], storageClassName: 'topolvm', capacity: { storage: '1Gi' } },
      ...{ hostPath: { path: '/restored' }, claimRef: at('restored') },
    },
  });
  const grouped = {
    'resize.topolvm.io/storage_limit': '9Gi',
    'resize.topolvm.io/initial-resize-group-by': 'app',
  };
  const claims = [
    ['a', 'x', '3Gi', undefined, {}],
    ['other', 'y', '5Gi'],
    ['restored', 'x', '1Gi', 'restored'],
    ['z', 'x', '1Gi'],
  ];
  for (const [name, app, size, volumeName, annotations = grouped] of claims) {
    const spec = { ...claimSpec(size, 'topolvm'), volumeName };
    await api.create(PersistentVolumeClaim, {
      metadata: { ...at(name), labels: { app }, annotations },
      spec,
    });
  }
  for (const [name, , size] of claims) await reaches(at(name), size);
  await start();
  await reaches(at('z'), '3Gi');
  await stands(at('restored'), 'NotMounted');
  expect(await sizesOf(at('restored'))).toEqual(['1Gi', '1Gi']);
});

test('--dry-run says what it would grow, though the kubelet is slow, and writes nothing', async () => {
  await createClaim(data, LIMIT);
  await mount(data);
  await reaches(data, '1Gi');
  const { answer } = kubelet;
  kubelet.answer = (response) => setTimeout(answer, 700, response);
  const args = [
    binOf('claim-autogrow'),
    '--dry-run',
    `--namespace=${namespace}`,
    `--kubeconfig=${kubeconfig}`,
  ];
  const output = await execute(process.execPath, args).finally(() => (kubelet.answer = answer));
  expect(output).toMatch(/- +storage: 1Gi\n +\+ +storage: 2Gi[^]*since 90% of its bytes[^]*1 change\./);
  expect(await sizesOf(data)).toEqual(['1Gi', '1Gi']);
});

test("a Nuxeo's claim stays grown, and a home stops at its pool's maxSize", async () => {
  const owners = [];
  for (const name of ['nuxeo-pvc', 'userdata-volumes']) {
    await cluster.apply(await execute(process.execPath, [binOf(name), 'crds']));
    owners.push(cluster.spawn([process.execPath, binOf(name), ...NO_PORTS]));
  }
  const examples = [
    'nuxeo-pvc/examples/1-nuxeo',
    'userdata-volumes/examples/1-pool',
    'userdata-volumes/examples/2-first-in-research',
  ];
  for (const example of examples)
    await eventually(() => cluster.kubectl('apply', '-f', `${ROOT}packages/${example}.yaml`));
  const [binaries, home] = [
    { namespace: 'nuxeo', name: 'binaries-pvc' },
    { namespace: 'research', name: 'first-home' },
  ];
  const setMaxSize = (maxSize) =>
    cluster.kubectl(
      'patch',
      'uservolumepool',
      'homes',
      '--type=merge',
      '-p',
      JSON.stringify({ spec: { maxSize } }),
    );
  const bothReady = () =>
    cluster.kubectl('wait', '--for=condition=Ready', 'nuxeos,uservolumerequests', '--all', '-A');
  await setMaxSize('3Gi');
  await bothReady();
  const annotations = annotationsOf({ limit: '100Gi', by: '20Gi' });
  for (const { namespace: name } of [binaries, home])
    await edit(Namespace, { name }, { metadata: { annotations } });
  const [, disk] = [await mount(binaries), await mount(home)];
  const { uid } = (await existing(PersistentVolumeClaim, binaries)).metadata;
  await start({ namespaces: ['nuxeo', 'research'] });

  await reaches(home, '3Gi');
  Object.assign(disk, { bytes: 3 * Gi, used: 3 * Gi });
  await told(home, 'LimitReached', 'maxSize of UserVolumePool homes');
  await setMaxSize(null);
  await reaches(home, '10Gi');
  await reaches(binaries, '21Gi');
  // By then nuxeo-pvc has done all that it would about the grown claim.
  const dryRun = [binOf('nuxeo-pvc'), '--dry-run', `--kubeconfig=${cluster.kubeconfig}`];
  await eventually(async () => expect(await execute(process.execPath, dryRun)).toContain('No changes'));
  await bothReady();
  expect((await existing(PersistentVolumeClaim, binaries)).metadata.uid).toBe(uid);
  await Promise.all(owners.map((owner) => owner.stop()));
});
