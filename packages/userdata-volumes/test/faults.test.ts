import { afterAll, afterEach, expect, test } from '@jest/globals';
import { isTerminating, Namespace, PersistentVolumeClaim, Pod, type Manager } from '@stowage/reconcile';
import { eventually, explore, startCluster, startProxy, type FaultProxy } from '@stowage/testing';
import { crds, UserVolumePool, UserVolumeRequest } from '../src/api.ts';
import { operator, template } from './fixtures.ts';
import { alpha, HOME, setStage } from './stage.ts';

const cluster = await startCluster({ crds });
afterAll(() => cluster.stop());
const stage = await setStage(cluster);
const { ask, claim, createPool, gone, parked, parkedHome, remove, runPod, served, told, volumesOf } = stage;
const { token } = await cluster.accountFor(operator);

const running: { manager: Manager; proxy: FaultProxy }[] = [];

async function start() {
  const proxy = await startProxy(cluster, token);
  const manager = await cluster.run({ ...operator, kubeconfig: proxy.kubeconfig });
  running.push({ manager, proxy });
  return { manager, proxy };
}

async function stop() {
  for (const { manager, proxy } of running.splice(0)) {
    await manager.stop();
    proxy.close();
  }
}
afterEach(stop);

// First, while the cluster holds no other test's homes.
test('a parked home reaches its user, and no stranger, whatever befalls each write', async () => {
  await explore(
    cluster,
    stage.scenario(async () => {
      await stage.startParked();
      expect(await served(await ask('there', alpha))).toBe(HOME);
    }),
  );
});

test('a first volume survives a crash, and the deletion of its namespace and pool meanwhile', async () => {
  const namespace = await cluster.namespace();
  const pool = (await createPool('doomed', { claimTemplate: { ...template, storageClassName: 'by-hand' } }))
    .metadata;
  const owner = { pool: pool.name, user: 'alpha' };
  const { proxy } = await start();
  proxy.inject({ resource: 'uservolumerequests', subresource: 'status' }, 'drop', Infinity);
  const request = await ask(namespace, owner);
  await eventually(async () => (await claim(request)).metadata);
  await stop();
  await stage.provision(request, 'early');
  await remove(UserVolumePool, pool);
  await remove(Namespace, { name: namespace });
  await eventually(async () => isTerminating(await claim(request)));

  await start();
  await gone(UserVolumeRequest, request);
  await parked('early');
  expect(await volumesOf(owner)).toEqual(['early']);
});

test('a claim stays for a pod that the cache has not seen', async () => {
  const { proxy } = await start();
  const [here, there] = [await cluster.namespace(), await cluster.namespace()];
  const owner = { pool: (await createPool('unseen-pod')).metadata.name, user: 'alpha' };
  const request = await ask(here, owner);
  const home = await served(request);
  const resume = proxy.stallWatches({ resource: 'pods' });
  const pod = await runPod(request, 'desktop', 'node');
  await remove(UserVolumeRequest, request);
  const next = await ask(there, owner);
  await told(next, 'HeldElsewhere', 'Pod desktop');
  expect(isTerminating(await claim(request))).toBe(false);
  await remove(Pod, pod.metadata);
  resume();
  expect(await served(next)).toBe(home);
});

test('a rush of logouts shares lists of pods', async () => {
  const { proxy } = await start();
  const here = await cluster.namespace();
  const pool = (await createPool('rush')).metadata.name;
  const users = Array.from({ length: 6 }, (_, i) => `user-${i}`);
  const requests = await Promise.all(users.map((user) => ask(here, { pool, user }, user)));
  const homes = await Promise.all(requests.map(served));
  const isList = ({ verb, resource, namespace }) =>
    verb === 'list' && resource === 'pods' && namespace === here;
  // As slow as among many pods.
  proxy.inject(isList, { delayReplyMs: 500 }, Infinity);
  await Promise.all(requests.map((request) => remove(UserVolumeRequest, request)));
  await Promise.all(homes.map(parked));
  expect(proxy.requests.filter(isList).length).toBeLessThanOrEqual(2);
});

test('a volume that the cache has missed, or that cannot be read, is not taken for lost', async () => {
  const { proxy } = await start();
  const here = await cluster.namespace();
  const owner = {
    pool: (await createPool('unseen-volume', { onVolumeLost: 'StartEmpty' })).metadata.name,
    user: 'alpha',
  };
  await told(await ask(here, { ...owner, pool: 'none' }, 'cached'), 'PoolNotFound');
  proxy.stallWatches(({ resource }) => ['persistentvolumes', 'uservolumereceipts'].includes(resource));
  const home = 'unseen';
  await stage.startParked(owner, home);
  proxy.inject({ verb: 'get', resource: 'persistentvolumes', name: home }, { status: 403 }, 3);
  expect(await served(await ask(here, owner))).toBe(home);
});

test('a first claim whose reply was lost is not made twice, and goes with its request', async () => {
  const { proxy } = await start();
  const [here, there, owner] = [
    await cluster.namespace(),
    await cluster.namespace(),
    { ...alpha, user: 'unsure' },
  ];
  await told(await ask(here, { ...owner, pool: 'none' }, 'cached'), 'PoolNotFound');
  const resume = proxy.stallWatches({ resource: 'persistentvolumeclaims' });
  proxy.inject({ verb: 'create', resource: 'persistentvolumeclaims' }, 'loseReply');
  const first = await ask(there, owner);
  await eventually(async () => (await claim(first)).metadata);
  const second = await ask(here, owner);
  await told(second, 'HeldElsewhere', `${there}/home`);
  expect(await claim(second)).toBeUndefined();
  resume();
  await remove(UserVolumeRequest, first);
  await told(second, 'Binding');
  await gone(PersistentVolumeClaim, first);
});

test('nothing is written at rest, after a restart too', async () => {
  const before = await start();
  const [here, there] = [await cluster.namespace(), await cluster.namespace()];
  const pool = (await createPool('resting')).metadata.name;
  await parkedHome(here, { pool, user: 'away' });
  await served(await ask(there, { pool, user: 'alpha' }));
  await told(await ask(here, { pool, user: 'alpha' }), 'HeldElsewhere');
  await eventually(() => before.manager.idle);
  await stop();
  // A pool's counts follow a second later, or at the next start.
  const counting = await start();
  const counted = () =>
    eventually(async () =>
      expect((await cluster.api.get(UserVolumePool, { name: pool }))?.status?.homes).toBe(2),
    );
  await counted();
  await eventually(() => counting.manager.idle);
  await stop();

  const { manager, proxy } = await start();
  await told(await ask(here, { pool: 'none', user: 'last' }, 'last'), 'PoolNotFound');
  await eventually(() => manager.idle);
  expect(proxy.writes.map(({ name }) => name)).toEqual(['last']);

  // A change of the counts wakes none of the pool's users.
  const seen = proxy.requests.length;
  await cluster.kubectl(
    'patch',
    `uservolumepool/${pool}`,
    '--subresource=status',
    '--type=merge',
    '-p={"status":{"homes":0}}',
  );
  await counted();
  await eventually(() => manager.idle);
  expect(proxy.requests.slice(seen).filter(({ resource }) => resource === 'uservolumerequests')).toEqual([]);
});
