import { afterAll, afterEach, beforeEach, expect, test } from '@jest/globals';
import { usersByClaim } from '@stowage/claims';
import {
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  rbacFor,
  type Controller,
  type Manager,
} from '@stowage/reconcile';
import { eventually, startCluster, startProvisioner, startProxy, type FaultProxy } from '@stowage/testing';
import { PersistentVolumeClaimRuntime as Runtime } from '../src/api.ts';
import { helpersFor, operator, operatorWith } from './harness.ts';
import { podSpec } from './manifests.ts';

const cluster = await startCluster({ crds: [Runtime] });
const { api } = cluster;
const { shows, newNamespace, createClaim, change, remove, gone } = helpersFor(cluster);
afterAll(() => cluster.stop());
await startProvisioner(cluster);
const { token } = await cluster.accountFor(operator);

let namespace: string;
let proxy: FaultProxy;
let manager: Manager;
const at = (name: string) => ({ namespace, name });
const start = async () => {
  manager = await cluster.run({ ...operator, namespaces: [namespace], kubeconfig: proxy.kubeconfig });
  await eventually(() => manager.problems.length === 0);
};
beforeEach(async () => {
  namespace = await newNamespace();
  proxy = await startProxy(cluster, token);
  await start();
});
afterEach(async () => {
  await manager.stop();
  proxy.close();
});

const NEVER_BOUND = { storageClassName: '' };
const LONG_AGO = '2020-01-01T00:00:00Z';
const createPod = (name: string, claimName = 'data', nodeName = 'a') =>
  api.create(Pod, { metadata: at(name), spec: podSpec(claimName, { nodeName }) });

/** A claim that pod `app` last used long ago. */
async function claimWithHistory() {
  await createClaim(at('data'));
  await createPod('app');
  await shows(at('data'), { statuses: ['InUse'] });
  await remove(Pod, at('app'));
  await shows(at('data'), { statuses: ['Available'] });
  await change(Runtime, at('data'), (runtime) => api.setStatus(Runtime, runtime, { idleSince: LONG_AGO }));
}

/** Shows that the controller has looked at all that came before. */
async function witness(name = 'witness') {
  await createClaim(at(name), NEVER_BOUND);
  await shows(at(name), { statuses: ['Creating'] });
  await eventually(() => manager.idle);
}

test('it may change nothing but its own objects, Events and Lease, and cannot read Secrets', () => {
  const rules = rbacFor({
    ...operatorWith({ usageSource: 'kubelet' }),
    leaderElection: { name: 'lease', namespace: 'default' },
  }).flatMap((role) => (role as { rules?: { verbs: string[]; resources: string[] }[] }).rules ?? []);
  const writable = rules.filter(({ verbs }) =>
    verbs.some((verb) => !['get', 'list', 'watch'].includes(verb)),
  );
  expect(new Set(writable.flatMap(({ resources }) => resources))).toEqual(
    new Set([Runtime.plural, `${Runtime.plural}/status`, 'events', 'leases']),
  );
  expect(rules.flatMap(({ resources }) => resources)).not.toContain('secrets');
});

test('the runtime object is owned by its claim, and comes back when deleted', async () => {
  const { metadata } = await createClaim(at('data'));
  const first = await shows(metadata, { statuses: ['Available'] });
  expect(first.metadata.ownerReferences).toEqual([
    { apiVersion: 'v1', kind: 'PersistentVolumeClaim', name: 'data', uid: metadata.uid },
  ]);
  await remove(Runtime, metadata);
  expect((await shows(metadata, { statuses: ['Available'] })).metadata.uid).not.toBe(first.metadata.uid);
});

test('the server keeps no status that the controller could not read, and no Spec key', async () => {
  await witness('data');
  await manager.stop();
  const patch = (body: object, ...flags: string[]) =>
    cluster.kubectl(
      'patch',
      'pvcrs',
      'data',
      '-n',
      namespace,
      '--type=merge',
      '-p',
      JSON.stringify(body),
      ...flags,
    );
  for (const status of [{ usage: null }, { usage: { time: 'soon' } }, { workloads: [{ timestamp: null }] }])
    await expect(patch({ status }, '--subresource=status')).rejects.toThrow('is invalid');
  expect(await patch({ Spec: { usageBytes: 0 } })).toContain('no change');
});

test('history outlives a restart, and at rest nothing is written or asked', async () => {
  await claimWithHistory();
  await createClaim(at('pending'), NEVER_BOUND);
  await createPod('p', 'pending', 'a');
  await createPod('q', 'pending', 'b');
  await shows(at('pending'), { findings: [{ reason: 'MultiAttach' }, { reason: 'NoMatchingVolume' }] });
  await eventually(() => proxy.writes.some(({ resource, code }) => resource === 'events' && code === 201));
  await manager.stop();

  const before = proxy.requests.length;
  await start();
  await witness();
  const named = proxy.requests.slice(before).flatMap(({ name }) => name ?? []);
  expect(new Set(named)).toEqual(new Set(['witness']));
  await shows(at('data'), { idleSince: LONG_AGO, lastUsedBy: { name: 'app' } });
});

test("during the first sync, a pod's change goes ahead of the claims that still wait", async () => {
  await manager.stop();
  for (const name of ['a', 'b', 'c']) await createClaim(at(name), NEVER_BOUND);
  const [decorator] = operator.controllers;
  let changed: Promise<unknown> | undefined;
  const reconcile: Controller['reconcile'] = async (key, context) => {
    // The only worker is held until the controller has heard of the pod.
    await (changed ??= createPod('app', 'c').then(() =>
      eventually(() => context.cache.find(usersByClaim, `${namespace}/c`).length > 0),
    ));
    return decorator!.reconcile(key, context);
  };
  manager = await cluster.run({
    ...operator,
    controllers: [{ ...decorator!, reconcile }],
    namespaces: [namespace],
    kubeconfig: proxy.kubeconfig,
    concurrency: 1,
  });
  for (const name of ['b', 'c']) await shows(at(name), { statuses: ['Creating'] });
  const created = proxy.writes.filter(
    ({ verb, resource }) => verb === 'create' && resource === Runtime.plural,
  );
  expect(created.map(({ name }) => name)).toEqual(['a', 'c', 'b']);
});

test('a claim re-created under the same name inherits nothing, even before the garbage collector acts', async () => {
  await claimWithHistory();
  await manager.stop();
  // A second owner keeps the garbage collector away.
  const { uid } = (await api.get(Namespace, { name: namespace }))!.metadata;
  const keeper = { apiVersion: 'v1', kind: 'Namespace', name: namespace, uid };
  await change(Runtime, at('data'), (runtime) =>
    api.patch(Runtime, runtime, {
      metadata: { ownerReferences: [...runtime.metadata.ownerReferences!, keeper] },
    }),
  );
  await remove(PersistentVolumeClaim, at('data'));
  await gone(PersistentVolumeClaim, at('data'));
  const successor = await createClaim(at('data'), NEVER_BOUND);

  await start();
  const { metadata, status } = await shows(at('data'), { statuses: ['Creating'] });
  expect(metadata.ownerReferences).toMatchObject([{ uid: successor.metadata.uid }]);
  expect(status?.lastUsedBy).toBeUndefined();
  expect(status!.idleSince! >= successor.metadata.creationTimestamp).toBe(true);
});

test('nor does it inherit a pod of its predecessor that a lagging cache still holds', async () => {
  await createPod('app');
  await createClaim(at('data'), NEVER_BOUND);
  await shows(at('data'), { use: 'InUse' });
  proxy.stallWatches({ resource: 'pods' });
  await remove(Pod, at('app'));
  await remove(PersistentVolumeClaim, at('data'));
  await gone(PersistentVolumeClaim, at('data'));
  await gone(Runtime, at('data'));

  await createClaim(at('data'), NEVER_BOUND);
  const { status } = await shows(at('data'), { statuses: ['Creating'] });
  expect([status?.use, status?.lastUsedBy]).toEqual(['Unreferenced', undefined]);
});

test('a runtime object is not deleted on the word of a lagging cache', async () => {
  const resume = proxy.stallWatches({ resource: 'persistentvolumeclaims' });
  const { uid } = (await createClaim(at('data'), NEVER_BOUND)).metadata;
  const ownerReferences = [{ apiVersion: 'v1', kind: 'PersistentVolumeClaim', name: 'data', uid }];
  const { metadata } = await api.create(Runtime, { metadata: { ...at('data'), ownerReferences } });
  await eventually(() => proxy.requests.some(({ name }) => name === 'data') && manager.idle);
  resume();
  expect((await shows(at('data'), { statuses: ['Creating'] })).metadata.uid).toBe(metadata.uid);
});

test('nor is one made for a claim that only a lagging cache still holds', async () => {
  await witness('data');
  proxy.stallWatches({ resource: 'persistentvolumeclaims' });
  const before = proxy.requests.length;
  await remove(PersistentVolumeClaim, at('data'));
  await gone(Runtime, at('data'));
  await eventually(() => proxy.requests.slice(before).some(({ name }) => name === 'data') && manager.idle);
  expect(proxy.requests.slice(before).filter(({ isWrite }) => isWrite)).toEqual([]);
});

test.each(['foreground', 'orphan'])(
  'a claim deleted with --cascade=%s is Deleting, then leaves nothing',
  async (cascade) => {
    await createClaim(at('data'));
    await createPod('holder');
    await shows(at('data'), { statuses: ['InUse'] });
    await cluster.kubectl('delete', 'pvc', 'data', '-n', namespace, `--cascade=${cascade}`, '--wait=false');
    await eventually(
      async () => (await api.get(PersistentVolumeClaim, at('data')))?.metadata.finalizers?.length === 1,
    );
    await shows(at('data'), { statuses: ['Deleting'] });
    await remove(Pod, at('holder'));
    await gone(Runtime, at('data'));
  },
);

test('a runtime object without a claim is removed, and a stuck one delays no other', async () => {
  await api.create(Runtime, { metadata: { ...at('stuck'), finalizers: ['example.org/hold'] } });
  await api.create(Runtime, { metadata: at('stray') });
  await createClaim(at('stuck'), NEVER_BOUND);
  await gone(Runtime, at('stray'));
  await witness();
  await change(Runtime, at('stuck'), (stuck) =>
    api.patch(Runtime, stuck, { metadata: { finalizers: null } }),
  );
  await shows(at('stuck'), { statuses: ['Creating'] });
});

test('a lagging watch on volumes does not make a claim Lost, but a deleted volume does', async () => {
  const resume = proxy.stallWatches({ resource: 'persistentvolumes' });
  await createClaim(at('data'));
  await shows(at('data'), { statuses: ['Available'] });
  resume();

  const volume = { name: (await api.get(PersistentVolumeClaim, at('data')))!.spec!.volumeName! };
  await remove(PersistentVolume, volume);
  await change(PersistentVolume, volume, (pv) =>
    api.patch(PersistentVolume, pv, { metadata: { finalizers: null } }),
  );
  await shows(at('data'), { statuses: ['Lost'] });
});

test('a namespace that is being deleted is no error, and is not retried', async () => {
  await api.create(PersistentVolumeClaim, {
    metadata: { ...at('data'), finalizers: ['example.org/hold'] },
    spec: { ...NEVER_BOUND, accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });
  await shows(at('data'), { statuses: ['Creating'] });
  await manager.stop();
  await remove(Namespace, { name: namespace });
  await remove(Runtime, at('data'));
  await eventually(() =>
    expect(api.dryRun.create(Runtime, { metadata: at('data') })).rejects.toThrow('terminated'),
  );

  manager = await cluster.run({
    ...operator,
    namespaces: [namespace],
    kubeconfig: proxy.kubeconfig,
    metricsAddress: '127.0.0.1:0',
  });
  await eventually(() => proxy.writes.some(({ code }) => code === 403) && manager.idle);
  const metrics = await (await fetch(`http://127.0.0.1:${manager.ports.metrics}/metrics`)).text();
  expect(metrics).toMatch(/^controller_runtime_reconcile_errors_total\S* 0$/m);
});
