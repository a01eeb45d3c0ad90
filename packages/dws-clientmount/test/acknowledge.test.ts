import { afterAll, afterEach, beforeEach, expect, test } from '@jest/globals';
import { ConfigMap, Node, type Kind, type Manager, type Ref } from '@stowage/reconcile';
import {
  describeRequest,
  eventually,
  explore,
  startCluster,
  startProxy,
  type FaultProxy,
  type Stage,
} from '@stowage/testing';
import { fileURLToPath } from 'node:url';
import { acknowledger } from '../src/acknowledge.ts';
import { ClientMount, FINALIZER } from '../src/api.ts';
import { clientMount, mount, readyIn } from './fixtures.ts';

const cluster = await startCluster({ crds: [ClientMount], controllerManager: false });
const { api } = cluster;
afterAll(() => cluster.stop());

const operator = (prefix = 'compute') => ({ name: 'acknowledge', controllers: [acknowledger(prefix)] });
const { token } = await cluster.accountFor(operator());

let namespace: string;
let proxy: FaultProxy;
let manager: Manager;
const start = async () => (manager = await cluster.run({ ...operator(), kubeconfig: proxy.kubeconfig }));
beforeEach(async () => {
  namespace = await cluster.namespace('compute');
  proxy = await startProxy(cluster, token);
  await start();
});
afterEach(async () => {
  await manager.stop();
  proxy.close();
});

const withStatus = (ref: Ref, status: Record<string, unknown>, until: Stage['until'] = eventually) =>
  until(async () => {
    const object = (await api.get(ClientMount, ref))!;
    expect(object.status).toEqual(status);
    return object;
  });
const served = async (name: string) =>
  withStatus((await api.create(ClientMount, clientMount(namespace, name))).metadata, readyIn('mounted'));
const gone = (ref: Ref) => eventually(async () => (await api.get(ClientMount, ref)) === undefined);
const writesTo = (name: string) => proxy.writes.filter((write) => write.name === name).map(describeRequest);
const fatal = (words: string) => {
  const message = expect.stringContaining(words);
  return { type: 'User', severity: 'Fatal', debugMessage: message, userMessage: message };
};

test('the examples become ready, then follow desiredState', async () => {
  for (const [i, state] of (['mounted', 'unmounted'] as const).entries()) {
    const file = fileURLToPath(new URL(`../examples/${i + 1}-${state}.yaml`, import.meta.url));
    await cluster.kubectl('apply', '--filename', file);
    await withStatus({ namespace: 'compute-01', name: 'job-scratch' }, readyIn(state));
  }
});

test('our own CRD takes a manifest of an older version', async () => {
  const manifest = clientMount(namespace, 'older');
  await api.create({ ...ClientMount, versions: ['v1alpha2'] }, manifest);
  await withStatus(manifest.metadata, readyIn('mounted'));
});

test('a new object costs two writes, the finalizer first; a change or a deletion costs one', async () => {
  const object = await served('counted');
  expect(object.metadata.finalizers).toEqual(['dataworkflowservices.github.io/client_mount']);
  await api.patch(ClientMount, object, { spec: { desiredState: 'unmounted' } });
  await api.delete(ClientMount, await withStatus(object.metadata, readyIn('unmounted')));
  await gone(object.metadata);
  await eventually(() => manager.idle);

  const [finalizer, status] = ['', '/status'].map((part) => `patch clientmounts${part} ${namespace}/counted`);
  expect(writesTo('counted')).toEqual([finalizer, status, status, finalizer]);
});

test('only namespaces that start with the prefix are touched', async () => {
  const other = await api.create(ClientMount, clientMount(await cluster.namespace('not-compute'), 'other'));
  await served('later');
  await eventually(() => manager.idle);
  expect(await api.get(ClientMount, other.metadata)).toEqual(other);

  await manager.stop();
  manager = await cluster.run(operator('not-'));
  await withStatus(other.metadata, readyIn('mounted'));
});

test.each([
  ['a marker', ConfigMap, (node: string) => ({ namespace: node, name: 'stowage-mounter' })],
  ['a Node', Node, (node: string) => ({ name: node })],
] as const)('a namespace with %s is not touched until that is gone', async (_, kind: Kind, refFor) => {
  await manager.stop();
  const node = await cluster.namespace('compute');
  const sign = await api.create(kind, { metadata: refFor(node) });
  const real = await api.create(ClientMount, clientMount(node, 'real'));
  await start();
  await served('later');
  await eventually(() => manager.idle);
  expect(await api.get(ClientMount, real.metadata)).toEqual(real);

  await api.delete(kind, sign);
  await withStatus(real.metadata, readyIn('mounted'));
});

test("the producer's labels and finalizers stay", async () => {
  const marks = {
    labels: { 'dataworkflowservices.github.io/workflow.name': 'job' },
    finalizers: ['a.org/b'],
  };
  const manifest = clientMount(namespace, 'marked');
  const { metadata } = await api.create(ClientMount, {
    ...manifest,
    metadata: { ...manifest.metadata, ...marks },
  });
  await api.delete(ClientMount, await withStatus(metadata, readyIn('mounted')));
  await eventually(async () => expect((await api.get(ClientMount, metadata))?.metadata).toMatchObject(marks));
});

test.each([
  ['no spec', undefined, { mounts: [], error: fatal('spec is required') }],
  [
    'a negative userID',
    clientMount('node', 'bad', [mount({ userID: -1 })]).spec,
    { mounts: [{ state: 'mounted', ready: false }], error: fatal('spec.mounts[0].userID is -1') },
  ],
])('an object with %s is Fatal, delays no other, and can be deleted', async (_, spec, status) => {
  const { metadata } = await api.create(ClientMount, { metadata: { namespace, name: 'bad' }, spec });
  await served('healthy');
  await api.delete(ClientMount, await withStatus(metadata, { allReady: false, ...status }));
  await gone(metadata);
});

test('an edit of any entry is judged anew: allReady falls, and the error clears when it is mended', async () => {
  const { metadata } = await api.create(ClientMount, clientMount(namespace, 'edited', [mount(), mount()]));
  const before = await withStatus(metadata, readyIn('mounted', 2));
  await api.patch(ClientMount, before, { spec: { mounts: [mount(), mount({ device: { type: 'lvm' } })] } });
  const broken = await withStatus(metadata, {
    allReady: false,
    mounts: [true, false].map((ready) => ({ state: 'mounted', ready })),
    error: fatal('spec.mounts[1].device.lvm'),
  });
  await api.patch(ClientMount, broken, { spec: { mounts: [mount({ userID: 3000000000 })] } });
  await withStatus(metadata, readyIn('mounted', 1));
});

test('ready is never written over a spec that has changed since it was read', async () => {
  const object = await served('raced');
  await manager.stop();
  const seen = await api.patch(ClientMount, object, { spec: { desiredState: 'unmounted' } });
  // The next process lists this version, and its write is lost until the spec has moved on behind its back.
  const resume = proxy.stallWatches();
  const mend = proxy.inject({ subresource: 'status' }, 'drop', Infinity);
  await start();
  await eventually(() => writesTo('raced').length > 2);
  await api.patch(ClientMount, seen, { spec: { mounts: [mount({ userID: -1 })] } });
  mend();

  await eventually(() => proxy.writes.some(({ name, code }) => name === 'raced' && code === 409));
  expect((await api.get(ClientMount, object.metadata))?.status).toEqual(readyIn('mounted'));
  resume();
  await withStatus(object.metadata, {
    allReady: false,
    mounts: [{ state: 'unmounted', ready: false }],
    error: fatal('userID'),
  });
});

test('without its finalizer nothing is ready; the failure is Minor, and clears by itself', async () => {
  const mend = proxy.inject({ verb: 'patch', subresource: undefined }, { status: 422 }, Infinity);
  const { metadata } = await api.create(ClientMount, clientMount(namespace, 'refused'));
  await withStatus(metadata, {
    allReady: false,
    mounts: [{ state: 'mounted', ready: false }],
    error: { type: 'Internal', severity: 'Minor', debugMessage: expect.stringContaining('422') },
  });
  mend();
  await withStatus(metadata, readyIn('mounted'));
});

test('nothing is written at rest, after a restart too', async () => {
  await api.create(ClientMount, { metadata: { namespace, name: 'invalid' } });
  await served('resting');
  await eventually(() => manager.idle);
  await manager.stop();
  const before = proxy.writes.length;

  await start();
  await served('witness');
  await eventually(() => manager.idle);
  expect(proxy.writes.slice(before).map(({ name }) => name)).toEqual(['witness', 'witness']);
});

test('a whole life survives a crash, a lost reply or lag at each write', async () => {
  await manager.stop();
  const ref = { namespace: await cluster.namespace('explored'), name: 'life' };
  await explore(cluster, {
    operator: () => operator('explored'),
    observe: [ClientMount],
    async steps({ until }) {
      await api.create(ClientMount, clientMount(ref.namespace, ref.name));
      const mounted = await withStatus(ref, readyIn('mounted'), until);
      await api.patch(ClientMount, mounted, { spec: { desiredState: 'unmounted' } });
      await api.delete(ClientMount, await withStatus(ref, readyIn('unmounted'), until));
      await until(async () => (await api.get(ClientMount, ref)) === undefined);
    },
    invariants: {
      'what is ready has the finalizer': (world) => {
        const object = world.get(ClientMount, ref);
        return !object?.status?.allReady || (object.metadata.finalizers ?? []).includes(FINALIZER);
      },
    },
  });
});

test("a restore at any write keeps each object, and leaves a real node's to its mounter", async () => {
  await manager.stop();
  const [ours, real] = [await cluster.namespace('restored'), await cluster.namespace('restored')];
  const job = (namespace: string) => ({ namespace, name: 'job' });
  const { passed } = await explore(cluster, {
    operator: () => operator('restored'),
    observe: [ClientMount, ConfigMap],
    faults: [],
    async steps({ until, settle }) {
      await api.create(ConfigMap, { metadata: { namespace: real, name: 'stowage-mounter' } });
      await settle();
      for (const namespace of [real, ours]) await api.create(ClientMount, clientMount(namespace, 'job'));
      await withStatus(job(ours), readyIn('mounted'), until);
    },
    invariants: {
      "a real node's object gets no answer": (world) => !world.get(ClientMount, job(real))?.status,
    },
    restore: {
      afterwards: async ({ until }) => void (await withStatus(job(ours), readyIn('mounted'), until)),
    },
  });
  expect(passed).toEqual(['restore:1', 'restore:2']);
});
