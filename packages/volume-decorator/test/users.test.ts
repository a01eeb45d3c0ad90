import { afterAll, beforeEach, expect, test } from '@jest/globals';
import {
  CronJob,
  Deployment,
  Event,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StatefulSet,
  timestamp,
  VolumeAttachment,
} from '@stowage/reconcile';
import { eventually, startCluster, startProvisioner } from '@stowage/testing';
import { fileURLToPath } from 'node:url';
import { PersistentVolumeClaimRuntime as Runtime } from '../src/api.ts';
import { helpersFor, operator } from './harness.ts';
import { claimSpec, podSpec, podsOf } from './manifests.ts';

const cluster = await startCluster({ crds: [Runtime] });
const { api } = cluster;
const { shows, newNamespace, createClaim, change, remove, gone } = helpersFor(cluster);
afterAll(() => cluster.stop());
await startProvisioner(cluster);
const manager = await cluster.run(operator);

let namespace: string;
const at = (name: string) => ({ namespace, name });
beforeEach(async () => {
  namespace = await newNamespace();
});

const createPod = (name: string, nodeName: string) =>
  api.create(Pod, { metadata: at(name), spec: podSpec('data', { nodeName }) });
const finding = (reason: string, words: string) => ({ reason, message: expect.stringContaining(words) });
const eventsOf = async (reason: string) =>
  (await api.list(Event, { namespace })).filter((event) => event.reason === reason);

test('the examples tell their story, and kubectl get reads well', async () => {
  const uploads = { namespace: 'shop', name: 'uploads' };
  for (const [file, status] of Object.entries({
    '1-claim': { statuses: ['Available'], use: 'Unreferenced', idleSince: expect.any(String) },
    '2-deployment': { statuses: ['InUse'], mountedNodes: ['node-a'], workloads: [{ kind: 'Deployment' }] },
    '3-conflict': { findings: [finding('MultiAttach', 'backup (on node-b)')] },
  })) {
    await cluster.kubectl('apply', '-f', fileURLToPath(new URL(`../examples/${file}.yaml`, import.meta.url)));
    await shows(uploads, status);
  }
  const table = await cluster.kubectl('get', 'pvcr', '--namespace', 'shop');
  expect(
    table
      .trim()
      .split('\n')
      .map((line) => line.split(/ {2,}/)),
  ).toEqual([
    ['NAME', 'STATE', 'WORKLOADS', 'NODES', 'USED', 'IDLE', 'FINDINGS'],
    ['uploads', 'InUse', 'Deployment/web +1', 'node-a +1', 'Disabled', 'MultiAttach'],
  ]);
});

test('a Deployment is listed once, follows scaling, and lets go of a volume that it drops', async () => {
  await createClaim(at('data'));
  const { metadata } = await api.create(Deployment, {
    metadata: at('web'),
    spec: podsOf('web', podSpec('data')),
  });
  const edit = (spec: object) => change(Deployment, metadata, (web) => api.patch(Deployment, web, { spec }));
  const web = { apiVersion: 'apps/v1', kind: 'Deployment', ...at('web'), uid: metadata.uid };
  const first = await shows(at('data'), {
    use: 'InUse',
    workloads: [{ ...web, readOnly: false, replicas: 1 }],
  });

  await edit({ replicas: 3 });
  await shows(at('data'), { workloads: [{ ...first.status!.workloads[0], replicas: 3 }] });
  await edit({ replicas: 0 });
  await shows(at('data'), {
    statuses: ['InUse'],
    use: 'Idle',
    lastUsedBy: web,
    idleSince: expect.any(String),
  });
  await edit({ template: { spec: { volumes: [] } } });
  await shows(at('data'), { statuses: ['Available'], use: 'Unreferenced', workloads: [], lastUsedBy: web });
});

test('a workload that is re-created is listed once, under its new UID', async () => {
  await createClaim(at('data'));
  for (let i = 0; i < 2; i++) {
    const { metadata } = await createPod('app', 'a');
    await shows(at('data'), { workloads: [{ uid: metadata.uid }], lastUsedBy: { uid: metadata.uid } });
    await remove(Pod, metadata);
  }
});

test("a CronJob's claim is in use during a run, and idle between runs though the pod is kept", async () => {
  await createClaim(at('data'));
  const template = { spec: podSpec('data', { nodeName: 'a', restartPolicy: 'Never' }) };
  await api.create(CronJob, {
    metadata: at('nightly'),
    spec: { schedule: '@daily', suspend: true, jobTemplate: { spec: { template } } },
  });
  const workloads = [{ kind: 'CronJob', name: 'nightly' }];
  await shows(at('data'), { use: 'Idle', workloads });

  await cluster.kubectl('create', 'job', 'run', '--from=cronjob/nightly', '--namespace', namespace);
  await shows(at('data'), { use: 'InUse', workloads, mountedNodes: ['a'] });
  const [pod] = await api.list(Pod, { namespace });
  await change(Pod, pod!.metadata, (current) => api.setStatus(Pod, current, { phase: 'Succeeded' }));
  await shows(at('data'), { use: 'Idle', workloads, mountedNodes: [], lastUsedBy: workloads[0] });
});

test("a StatefulSet's claim is Leftover after a scale-down", async () => {
  await api.create(StatefulSet, {
    metadata: at('my-db'),
    spec: {
      ...podsOf('db', podSpec('unused', { volumes: [] })),
      replicas: 2,
      podManagementPolicy: 'Parallel',
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec() }],
    },
  });
  const workloads = [{ kind: 'StatefulSet', name: 'my-db' }];
  await shows(at('data-my-db-1'), { use: 'InUse', workloads });
  await change(StatefulSet, at('my-db'), (set) => api.patch(StatefulSet, set, { spec: { replicas: 1 } }));
  await shows(at('data-my-db-1'), { use: 'Leftover', workloads });
  await shows(at('data-my-db-0'), { use: 'InUse' });
});

test("an ephemeral volume is seen, and another operator's kind is named from its reference", async () => {
  const owner = { apiVersion: 'example.org/v1', kind: 'Job', name: 'training', uid: 'an-operators-uid' };
  await api.create(Pod, {
    metadata: { ...at('worker'), ownerReferences: [{ ...owner, controller: true }] },
    spec: podSpec('', {
      volumes: [{ name: 'scratch', ephemeral: { volumeClaimTemplate: { spec: claimSpec() } } }],
    }),
  });
  await shows(at('worker-scratch'), { use: 'InUse', workloads: [owner] });
});

test('a claim that a custom resource controls is Idle, though nothing names it', async () => {
  const owner = { apiVersion: 'example.org/v1', kind: 'Database', name: 'orders', uid: 'uid-orders' };
  const metadata = { ...at('data'), ownerReferences: [{ ...owner, controller: true }] };
  await api.create(PersistentVolumeClaim, { metadata, spec: claimSpec() });
  await shows(at('data'), { use: 'Idle', workloads: [owner] });
});

test('a blocked deletion names the pod, and the runtime object goes with the claim', async () => {
  await createClaim(at('data'));
  await createPod('holder', 'a');
  await shows(at('data'), { statuses: ['InUse'] });
  await remove(PersistentVolumeClaim, at('data'));
  await shows(at('data'), {
    statuses: ['Deleting'],
    findings: [finding('DeletionBlocked', 'holder (on a)')],
  });
  await remove(Pod, at('holder'));
  await gone(Runtime, at('data'));
});

test('a finding raises one Event on the claim, however its message changes, and clears by itself', async () => {
  const claim = await createClaim(at('data'));
  await createPod('p', 'a');
  await createPod('q', 'b');
  await shows(at('data'), { findings: [finding('MultiAttach', 'on 2')] });
  await createPod('r', 'c');
  await shows(at('data'), { findings: [finding('MultiAttach', 'on 3')] });
  await remove(Pod, at('q'));
  await remove(Pod, at('r'));
  await shows(at('data'), { findings: [] });

  // Events are sent in order, so none is still to come after this one.
  await remove(PersistentVolumeClaim, at('data'));
  await eventually(async () => (await eventsOf('DeletionBlocked')).length > 0);
  expect(await eventsOf('MultiAttach')).toMatchObject([
    { type: 'Warning', regarding: { uid: claim.metadata.uid } },
  ]);
});

test('on a CSI volume, a rollout that can hang and an attachment that lingers are found', async () => {
  const name = `disk-${namespace}`;
  await api.create(PersistentVolume, {
    metadata: { name },
    spec: {
      accessModes: ['ReadWriteOnce'],
      capacity: { storage: '1Gi' },
      csi: { driver: 'disk.example.org', volumeHandle: name },
    },
  });
  await createClaim(at('data'), { volumeName: name, storageClassName: '' });
  await api.create(Deployment, { metadata: at('web'), spec: podsOf('web', podSpec('data')) });
  const attachment = await api.create(VolumeAttachment, {
    metadata: { name },
    spec: { attacher: 'disk.example.org', nodeName: 'gone', source: { persistentVolumeName: name } },
  });
  const rollout = finding('RolloutDeadlock', 'Deployment web');
  await shows(at('data'), { use: 'InUse', idleAttachments: [{ node: 'gone' }], findings: [rollout] });
  await eventually(() => manager.idle);

  // Two seconds short of stale, so that only the timer can bring the finding.
  const idleAttachments = [{ node: 'gone', since: timestamp(new Date(Date.now() - 118_000)) }];
  await change(Runtime, at('data'), (runtime) => api.setStatus(Runtime, runtime, { idleAttachments }));
  await shows(at('data'), { findings: [rollout, finding('StaleAttachment', 'node gone')] });
  await remove(VolumeAttachment, attachment.metadata);
  await shows(at('data'), { idleAttachments: [], findings: [rollout] });
});
