import { afterAll, expect, test } from '@jest/globals';
import {
  ClusterRole,
  connect,
  CustomResourceDefinition,
  DaemonSet,
  Deployment,
  Event,
  Namespace,
  StorageClass,
} from '@stowage/reconcile';
import { describeRequest, eventually, execute, explore, startCluster, startProxy } from '@stowage/testing';
import { Tenant } from '../src/api.ts';
import { everywhere } from './scenarios.ts';
import { administrator, BIN, isDefault, NAMESPACE, operator, PARTS, PLUGIN, TENANT } from './support.ts';
import { controlledBy, narrowCrd, upstreamObjects, upstreamSpec } from './upstream.ts';

// These tests are the steps of one take-over, in order.
const cluster = await startCluster({ controllerManager: false });
const { api } = cluster;
const { clear, edit, existing, gone, remove, setSpec, shows, storageClass } = administrator(api);
await api.apply(CustomResourceDefinition, narrowCrd);
await api.create(Namespace, { metadata: { name: NAMESPACE } });
const tenant = await setSpec(upstreamSpec);

const upstream = connect({ kubeconfig: cluster.kubeconfig, fieldManager: 'manager' });
for (const [kind, manifest] of upstreamObjects(tenant)) await upstream.create(kind, manifest);
const LEGACY = { namespace: NAMESPACE, name: 'kubevirt-csi-controller' };
const labels = { app: 'controller' };
await upstream.create(Deployment, {
  metadata: LEGACY,
  spec: {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: 'a', image: 'a' }] } },
  },
});
const before = { plugin: await existing(DaemonSet, PLUGIN), sound: await storageClass('kubevirt-sound') };
const plan = await execute(process.execPath, [BIN, '--dry-run', `--kubeconfig=${cluster.kubeconfig}`]);
const afterDryRun = await existing(DaemonSet, PLUGIN);

const proxy = await startProxy(cluster, (await cluster.accountFor(operator())).token);
const start = () => cluster.run({ ...operator(), kubeconfig: proxy.kubeconfig });
let manager = await start();
afterAll(async () => {
  await cluster.stop();
  proxy.close();
});

const recorded = (reason: string) =>
  eventually(async () => (await api.list(Event)).some((event) => event.reason === reason));

test('a dry run shows the class that will be replaced, and changes nothing', () => {
  expect(plan.match(/^(create|delete) \S+ \S+/gm)).toEqual([
    'delete StorageClass kubevirt-leaky',
    'create StorageClass kubevirt-leaky',
  ]);
  expect(afterDryRun).toEqual(before.plugin);
});

test('no plugin pod restarts, the role shrinks, and the Tenant can no longer take the driver along', async () => {
  await recorded('RollingOut');
  const { metadata, spec } = await existing(DaemonSet, PLUGIN);
  expect(spec).toEqual(before.plugin.spec);
  expect(metadata).toMatchObject({ uid: before.plugin.metadata.uid, generation: 1 });
  expect((await existing(ClusterRole, PLUGIN)).rules).toEqual([
    { apiGroups: [''], resources: ['nodes'], verbs: ['get'] },
  ]);
  for (const [kind, ref] of PARTS) {
    const part = await existing(kind, ref);
    expect([part.metadata.ownerReferences, part.metadata.labels]).toEqual([
      undefined,
      { 'stowage.dev/owner-kind': 'Tenant' },
    ]);
  }
  expect(proxy.writes.filter(({ code }) => code === 403)).toEqual([]);
});

test('a sound class stays as KubeOne expects it, and one with an empty bus is replaced, and still retains', async () => {
  const { uid, labels, ownerReferences } = before.sound.metadata;
  const sound = await storageClass('kubevirt-sound');
  expect({ ...sound, metadata: undefined }).toEqual({ ...before.sound, metadata: undefined });
  expect([sound.metadata.uid, sound.metadata.labels, sound.metadata.ownerReferences]).toEqual([
    uid,
    labels,
    ownerReferences,
  ]);
  await shows(StorageClass, { name: 'kubevirt-leaky' }, { reclaimPolicy: '', parameters: { bus: 'scsi' } });
  await recorded('ReplacingClass');
  await recorded('TopologyWidened');
});

test('on a CRD that prunes our status, nothing is written at rest, after a restart too', async () => {
  expect((await existing(Tenant, TENANT)).status!.resourceConditions).toHaveLength(7);
  await manager.stop();
  const since = proxy.requests.length;
  manager = await start();
  await eventually(
    () =>
      proxy.requests.slice(since).some(({ subresource, code }) => subresource === 'status' && code) &&
      manager.idle,
  );
  expect(
    proxy.requests
      .slice(since)
      .filter(({ isWrite }) => isWrite)
      .map(describeRequest),
  ).toEqual([]);
});

test('the legacy Deployment goes only if the Tenant controls it', async () => {
  expect(await api.get(Deployment, LEGACY)).toBeDefined();
  await edit(Deployment, LEGACY, { metadata: { ownerReferences: controlledBy(tenant) } });
  await gone(Deployment, LEGACY);
});

test('a part of the driver that a Tenant of another name had seized is freed from it', async () => {
  const other = await api.create(Tenant, { metadata: { name: 'other' } });
  await edit(DaemonSet, PLUGIN, { metadata: { ownerReferences: controlledBy(other) } });
  await eventually(async () =>
    expect((await existing(DaemonSet, PLUGIN)).metadata.ownerReferences).toBeUndefined(),
  );
  await remove(Tenant, other.metadata);
});

test('what the former operator wrote on a class goes when the Tenant drops it', async () => {
  await setSpec({ storageClasses: [{ infraStorageClassName: 'sound' }] });
  await eventually(async () => {
    const sound = await storageClass('kubevirt-sound');
    expect([sound.metadata.uid, sound.metadata.labels, sound.allowedTopologies, isDefault(sound)]).toEqual([
      before.sound.metadata.uid,
      undefined,
      undefined,
      false,
    ]);
  });
  await setSpec({});
  await gone(StorageClass, { name: 'kubevirt-sound' });
});

test("other people's marks and settings survive a crash at any point of a class's replacement", async () => {
  await manager.stop();
  await clear(StorageClass);
  const FAST = { name: 'kubevirt-fast' };
  const marks = { labels: { team: 'a' }, annotations: { note: 'mine' } };
  const settings = { reclaimPolicy: 'Retain', mountOptions: ['noatime'] };
  await explore(cluster, {
    ...everywhere,
    async steps({ until }) {
      const { gone, setSpec, shows } = administrator(api, until);
      await api.create(StorageClass, {
        metadata: { ...FAST, ...marks },
        provisioner: 'csi.kubevirt.io',
        ...settings,
      });
      await setSpec({ storageClasses: [{ infraStorageClassName: 'fast' }] });
      await shows(StorageClass, FAST, { metadata: marks, parameters: { bus: 'scsi' }, ...settings });
      await until(async () =>
        expect((await existing(Tenant, TENANT)).metadata.annotations).not.toHaveProperty([
          'stowage.dev/class-handover',
        ]),
      );
      await setSpec({});
      await gone(StorageClass, FAST);
    },
  });
});
