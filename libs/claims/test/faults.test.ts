import { afterAll, afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import {
  hasFinalizer,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
  type Manager,
} from '@stowage/reconcile';
import {
  describeRequest,
  eventually,
  explore,
  LOCAL_PROVISIONER,
  startCluster,
  startProxy,
  type FaultProxy,
} from '@stowage/testing';
import { App, data, FINALIZER, logs, operator } from './app.ts';
import { openJournal } from './open-journal.ts';
import { claimSpec, DELETE, noVolumeIsLost, provideStorage, RECREATE, Site } from './site.ts';

const cluster = await startCluster({ crds: [App] });
afterAll(() => cluster.stop());
const { api } = cluster;
await provideStorage(cluster);
const { token } = await cluster.accountFor(operator());

test('creating and growing a claim survives a fault at every write', async () => {
  const site = new Site(api, await cluster.namespace());
  const { passed } = await explore(cluster, {
    operator,
    observe: [App, PersistentVolumeClaim, PersistentVolume],
    invariants: { noVolumeIsLost },
    async steps({ until }) {
      site.until = until;
      await site.ask([logs('1Gi')]);
      await site.reports({ logs: 'Bound' });
      await site.ask([logs('2Gi')]);
      await site.reports({ logs: 'Bound' });
    },
  });
  expect(passed).toEqual(expect.arrayContaining(['crash:1', 'lost-reply:1', 'crash:3', 'lag:3']));
});

describe('behind a proxy', () => {
  let site: Site;
  let proxy: FaultProxy;
  let manager: Manager;

  async function start() {
    proxy = await startProxy(cluster, token);
    manager = await cluster.run({
      ...operator(),
      namespaces: [site.ref.namespace],
      kubeconfig: proxy.kubeconfig,
    });
  }

  async function stop() {
    await manager.stop();
    proxy.close();
  }

  /** Waits until a pass has ended on a live read that contradicts the cache: a second read is its retry. */
  const doubted = (resource: string, verb = 'get') => {
    const before = proxy.requests.length;
    const reads = () =>
      proxy.requests.slice(before).filter((seen) => seen.verb === verb && seen.resource === resource);
    return () => eventually(() => reads().length > 1);
  };

  /** Stalls the watches of a resource, once there is one. */
  async function stall(resource: string) {
    await eventually(() =>
      proxy.requests.some((seen) => seen.verb === 'watch' && seen.resource === resource && seen.code),
    );
    return proxy.stallWatches({ resource });
  }

  beforeEach(async () => {
    site = new Site(api, await cluster.namespace());
    await start();
  });
  afterEach(stop);

  test('nothing is written at rest, after a restart too', async () => {
    await site.ask([logs(), data(), data('1Gi', {}, { name: 'spare' })]);
    await site.reports({ logs: 'Bound', data: 'Bound', spare: 'Bound' });
    const template = data('1024Mi', { volumeMode: 'Filesystem' }, { labels: { tier: 'gold' } });
    await site.ask([logs('10GB'), template], RECREATE);
    await site.reports({ logs: 'Invalid', data: 'Bound', spare: 'Retained' });
    await site.events('Invalid');
    await eventually(() => manager.idle);
    await stop();

    await start();
    // A pass that meets the standing trouble looks for its Event.
    await eventually(() => proxy.requests.some(({ resource }) => resource === 'events'));
    await eventually(() => manager.idle);
    await manager.stop();
    expect(proxy.writes.map(describeRequest)).toEqual([]);
  });

  test.each([
    ['Delete', DELETE, [], 'Retained'],
    ['Recreate', RECREATE, [data('1Gi', { storageClassName: 'fast' })], 'ImmutableChange'],
  ])(
    '%s is not carried out once withdrawn, though the cache has not heard',
    async (_, policy, entries, state) => {
      await site.ask([data()], policy);
      const claim = await site.bound('data');
      const stopPod = await site.startPod('web', 'data');
      await site.ask(entries, policy);
      await site.reports({ data: 'InUse' });

      const resume = await stall('apps');
      await site.ask(entries);
      const retried = doubted('apps');
      await stopPod();
      await retried();
      resume();
      await site.reports({ data: state });
      await site.expectIntact(claim);
    },
  );

  test("Recreate waits for a person's move of the claim, though the cache has not heard", async () => {
    await site.ask([data()], RECREATE);
    await site.reports({ data: 'Bound' });
    const claim = await site.bound('data');
    const resume = await stall('persistentvolumes');
    await openJournal(api, claim, claimSpec('1Gi', { storageClassName: 'fixed' }));

    const retried = doubted('persistentvolumes', 'list');
    await site.ask([data('1Gi', { storageClassName: 'fast' })], RECREATE);
    await retried();
    resume();
    await site.reports({ data: 'Migrating' });
    await site.expectIntact(claim);
  });

  test('a pod that the cache has not seen still holds up a deletion', async () => {
    await site.ask([data()], DELETE);
    const claim = await site.bound('data');
    await stall('pods');
    await site.startPod('web', 'data');
    await site.ask([], DELETE);
    await site.reports({ data: 'InUse' });
    await site.expectIntact(claim);
  });

  test('a claim grows in place if its class has just begun to allow that', async () => {
    const slow = await api.create(StorageClass, {
      metadata: { name: 'slow' },
      provisioner: LOCAL_PROVISIONER,
    });
    await stop();
    await start();
    await site.ask([data('1Gi', { storageClassName: 'slow' })], RECREATE);
    const claim = await site.bound('data');

    const resume = await stall('storageclasses');
    await api.patch(StorageClass, slow, { allowVolumeExpansion: true });
    const retried = doubted('storageclasses');
    await site.ask([data('2Gi', { storageClassName: 'slow' })], RECREATE);
    await retried();
    resume();
    await site.reports({ data: 'Bound' });
    await site.expectIntact(claim);
  });

  test('the claims of a deleted App are spared if it is back, though the cache has not heard', async () => {
    await site.ask([data()], DELETE);
    const claim = await site.bound('data');
    const stopPod = await site.startPod('web', 'data');
    await site.remove();
    await eventually(() => manager.idle);

    const resume = await stall('apps');
    await site.ask([data()]);
    const retried = doubted('apps');
    await stopPod();
    await retried();
    resume();
    await site.reports({ data: 'Bound' });
    await site.expectIntact(claim);
  });

  test('an App that is edited and deleted while nothing runs gets its last policy, and no new claim', async () => {
    await site.ask([data()], DELETE);
    const claim = await site.bound('data');
    await stop();
    const app = await site.ask([data(), logs()]);
    expect(hasFinalizer(app, FINALIZER)).toBe(true);
    await api.delete(App, app);

    await start();
    await eventually(async () => !(await site.owner()) && manager.idle);
    expect((await site.claims()).map(({ metadata }) => metadata.name)).toEqual(['data']);
    expect(
      (await site.claim('data'))!.metadata.annotations!['stowage.dev/delete-when-unused'],
    ).toBeUndefined();
    await site.expectIntact(claim);
  });
});
