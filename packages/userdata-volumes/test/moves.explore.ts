import { afterAll, expect, test } from '@jest/globals';
import { PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { eventually, explore, startCluster } from '@stowage/testing';
import fc from 'fast-check';
import { setTimeout as sleep } from 'node:timers/promises';
import { crds, UserVolumePool, UserVolumeRequest } from '../src/api.ts';
import { keyFor, markedKey } from '../src/core/marks.ts';
import { operator } from './fixtures.ts';
import { alpha, HOME, setStage, stranger } from './stage.ts';

const cluster = await startCluster({ crds });
afterAll(() => cluster.stop());
const { ask, claim, createPool, edit, parked, provision, remove, scenario, served, startParked } =
  await setStage(cluster);

test('first use and giving up, with the request withdrawn as soon as its volume exists', async () => {
  const { passed, writes } = await explore(
    cluster,
    scenario(async () => {
      const request = await ask('here', alpha);
      await provision(request);
      await eventually(async () => (await claim(request)).status?.phase === 'Bound');
      await remove(UserVolumeRequest, request);
      await parked(HOME);
    }),
  );
  expect(writes).toContain('delete persistentvolumeclaims here/home');
  expect(passed).not.toEqual([]);
});

test('moving to a request that waits in another namespace, and growing there', async () => {
  const { passed, writes } = await explore(
    cluster,
    scenario(async () => {
      await startParked();
      const first = await ask('here', alpha);
      await eventually(async () => (await claim(first)).metadata);
      const second = await ask('there', { ...alpha, size: '2Gi' });
      await remove(UserVolumeRequest, first);
      expect(await served(second)).toBe(HOME);
      expect((await claim(second)).status?.capacity).toEqual({ storage: '2Gi' });
    }),
  );
  expect(writes).toContain('patch persistentvolumeclaims there/home');
  expect(passed).not.toEqual([]);
});

test('users keep their own volumes through seeded random asking, deleting and restarting', async () => {
  const { api } = cluster;
  const pool = (await createPool('random')).metadata.name;
  const users = ['alpha', 'Alpha', 'beta', 'gamma'];
  const namespaces = [await cluster.namespace(), await cluster.namespace(), await cluster.namespace()];
  const history: PersistentVolume[] = [];
  const watching = new AbortController();
  const { resourceVersion } = (await api.get(UserVolumePool, { name: pool }))!.metadata;
  const watch = (async () => {
    for await (const { object } of api.watch(PersistentVolume, { resourceVersion, signal: watching.signal }))
      history.push(object);
  })();

  const { kubeconfig } = await cluster.accountFor(operator);
  const start = () => cluster.run({ ...operator, kubeconfig });
  let manager = await start();
  await served(await ask(namespaces[0]!, { pool, user: 'alpha' }, 'a'));
  const moves = fc.record({
    action: fc.constantFrom('ask', 'ask', 'ask', 'withdraw', 'withdraw', 'delete claim', 'restart'),
    user: fc.constantFrom(...users),
    namespace: fc.constantFrom(...namespaces),
    // Few names, so that users meet each other's claims.
    name: fc.constantFrom('a', 'b'),
    pauseMs: fc.nat(150),
  });
  for (const { action, user, pauseMs, ...ref } of fc.sample(moves, {
    seed: 5,
    numRuns: 50,
    unbiased: true,
  })) {
    await remove(action === 'delete claim' ? PersistentVolumeClaim : UserVolumeRequest, ref);
    if (action === 'ask') await eventually(() => ask(ref.namespace, { pool, user }, ref.name));
    if (action === 'restart') manager = await manager.stop().then(start);
    await sleep(pauseMs);
  }

  for (const request of await api.list(UserVolumeRequest)) await remove(UserVolumeRequest, request.metadata);
  const homes = await Promise.all(
    users.map(async (user, i) => served(await ask('here', { pool, user }, `last-${i}`))),
  );
  await manager.stop();
  watching.abort();
  await watch;

  const recorded = history.filter(markedKey);
  const pairs = new Set(recorded.map((volume) => `${markedKey(volume)} ${volume.metadata.name}`));
  expect(pairs).toEqual(new Set(users.map((user, i) => `${keyFor({ pool, user })} ${homes[i]}`)));
  expect(recorded.filter(({ status }) => status?.phase === 'Available')).toEqual([]);
  expect(new Set(recorded.map(({ spec }) => spec?.claimRef?.uid)).size).toBeGreaterThan(users.length);
});

// Last, since it ends the stranger's wait.
test("the stranger's claim does take the home once its reservation is erased", async () => {
  await startParked();
  await edit(PersistentVolume, { name: HOME }, { spec: { claimRef: null } });
  await eventually(async () => expect((await claim(stranger)).spec?.volumeName).toBe(HOME));
});
