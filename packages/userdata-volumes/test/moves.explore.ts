import { afterAll, expect, test } from '@jest/globals';
import {
  ConfigMap,
  isTerminating,
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  type Kind,
  type KubeObject,
  type Ref,
} from '@stowage/reconcile';
import { eventually, explore, startCluster } from '@stowage/testing';
import fc from 'fast-check';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserVolumePool, UserVolumeRequest } from '../src/api.ts';
import { homeKeyOf, keyFor } from '../src/core/keys.ts';
import { Session, VDICluster } from '../src/kvdi/api.ts';
import { operator } from './fixtures.ts';
import { allCrds } from './kvdi-fixtures.ts';
import { alpha, claimSpec, HOME, invariantsFor, setStage, stranger } from './stage.ts';

const cluster = await startCluster({ crds: allCrds });
afterAll(() => cluster.stop());
const { ask, claim, createPool, edit, parked, provision, remove, scenario, served, startParked } =
  await setStage(cluster);

test('first use and giving up, with the request withdrawn as soon as its volume exists', async () => {
  const { writes } = await explore(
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
});

test('moving to a request that waits in another namespace, and growing there', async () => {
  const { writes } = await explore(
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
});

test("importing a claim that kvdi retained, and moving its home to another namespace's Session", async () => {
  const { api } = cluster;
  const matchLabel = 'userdata.stowage.dev/vdi';
  const old = { namespace: 'here', name: 'vdi-alpha-userdata' };
  const base = scenario(async () => {
    const labels = { desktopUser: 'alpha', vdiCluster: 'vdi' };
    await api.create(PersistentVolumeClaim, { metadata: { ...old, labels }, spec: claimSpec });
    await provision(old);
    await eventually(async () => (await claim(old)).status?.phase === 'Bound');
    const metadata = { namespace: 'here', name: 'vdi-userdata-volume-map' };
    await api.create(ConfigMap, { metadata, data: { alpha: HOME } });
    await api.create(Session, {
      metadata: { namespace: 'there', name: 'desktop' },
      spec: { vdiCluster: 'vdi', template: 'xfce', user: 'alpha' },
    });
    await api.create(VDICluster, {
      metadata: { name: 'vdi', annotations: { 'stowage.dev/namespaces': '*' } },
      spec: { appNamespace: 'here', userdataSpec: claimSpec, userdataSelector: { matchLabel } },
    });
    await eventually(async () =>
      expect(
        await api.list(PersistentVolumeClaim, {
          namespace: 'there',
          labels: { matchLabels: { [matchLabel]: 'alpha' } },
        }),
      ).toMatchObject([{ spec: { volumeName: HOME }, status: { phase: 'Bound' } }]),
    );
  });
  const { writes } = await explore(cluster, {
    ...base,
    observe: [VDICluster, Session, ConfigMap, ...base.observe],
    invariants: invariantsFor(
      (claim) =>
        claim.metadata.labels?.['desktopUser'] === 'alpha' || homeKeyOf(claim) === 'vdicluster:vdi/alpha',
    ),
  });
  expect(writes).toContain(`delete persistentvolumeclaims here/${old.name}`);
});

test('users keep their own volumes through seeded random asking, deleting and restarting', async () => {
  const { api } = cluster;
  const pool = (await createPool('random')).metadata.name;
  const users = [
    'alpha',
    'Alpha',
    'beta',
    'gamma',
    'a/b',
    'a',
    'Étudiant.1@example.org',
    'étudiant.1@example.org',
  ];
  const namespaces = await Promise.all([1, 2, 3, 4].map(() => cluster.namespace()));
  const { resourceVersion } = (await api.get(UserVolumePool, { name: pool }))!.metadata;
  const watching = new AbortController();
  async function historyOf<T extends KubeObject>(kind: Kind<T>) {
    const history: T[] = [];
    for await (const { object } of api.watch(kind, { resourceVersion, signal: watching.signal }))
      history.push(object);
    return history;
  }
  const histories = Promise.all([historyOf(PersistentVolume), historyOf(PersistentVolumeClaim)]);

  const { kubeconfig } = await cluster.accountFor(operator);
  const start = () => cluster.run({ ...operator, kubeconfig });
  let manager = await start();
  const actions = {
    ask: (ref: Required<Ref>, user: string) =>
      remove(UserVolumeRequest, ref).then(() =>
        eventually(() => ask(ref.namespace, { pool, user }, ref.name)),
      ),
    withdraw: (ref: Ref) => remove(UserVolumeRequest, ref),
    deleteClaim: (ref: Ref) => remove(PersistentVolumeClaim, ref),
    deleteNamespace: async ({ namespace }: Required<Ref>) => {
      await remove(Namespace, { name: namespace });
      namespaces[namespaces.indexOf(namespace)] = await cluster.namespace();
    },
    recreatePool: () => remove(UserVolumePool, { name: pool }).then(() => createPool(pool)),
    restart: async () => (manager = await manager.stop().then(start)),
  };
  const moves = fc.record({
    action: fc.oneof(
      fc.constant('ask' as const),
      fc.constantFrom(...(Object.keys(actions) as (keyof typeof actions)[])),
    ),
    user: fc.constantFrom(...users),
    place: fc.nat(namespaces.length - 1),
    // Few names, so that users meet each other's claims.
    name: fc.constantFrom('a', 'b'),
    pauseMs: fc.nat(150),
  });
  await served(await ask(namespaces[0]!, { pool, user: 'alpha' }, 'a'));
  for (const { action, user, place, name, pauseMs } of fc.sample(moves, {
    seed: 5,
    numRuns: 80,
    unbiased: true,
  })) {
    await actions[action]({ namespace: namespaces[place]!, name }, user);
    await sleep(pauseMs);
  }

  for (const request of await api.list(UserVolumeRequest)) await remove(UserVolumeRequest, request.metadata);
  const homes = await Promise.all(
    users.map(async (user, i) => served(await ask('here', { pool, user }, `last-${i}`))),
  );
  await manager.stop();
  watching.abort();
  const [volumes, claims] = await histories;

  const owners = new Map(users.map((user, i) => [homes[i], keyFor({ pool, user })]));
  // A first claim that was given up while empty can still bind on its way out.
  const held = claims.filter((claim) => claim.status?.phase === 'Bound' && !isTerminating(claim));
  // No volume was shared, swapped or replaced: whatever a user's claim was bound to is what they have in the end.
  expect(owners.size).toBe(users.length);
  expect(held.filter((claim) => owners.get(claim.spec?.volumeName) !== homeKeyOf(claim))).toEqual([]);
  const isExposed = (volume: PersistentVolume) =>
    volume.status?.phase === 'Available' || isTerminating(volume);
  expect(volumes.filter((volume) => owners.has(volume.metadata.name) && isExposed(volume))).toEqual([]);
  expect(new Set(held.map(({ metadata }) => metadata.uid)).size).toBeGreaterThan(users.length);
});

// Last, since it ends the stranger's wait.
test("the stranger's claim does take the home once its reservation is erased", async () => {
  await startParked();
  await edit(PersistentVolume, { name: HOME }, { spec: { claimRef: null } });
  await eventually(async () => expect((await claim(stranger)).spec?.volumeName).toBe(HOME));
});
