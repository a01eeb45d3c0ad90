import { afterAll, expect, test } from '@jest/globals';
import { PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { explore, startCluster } from '@stowage/testing';
import { App, data, operator } from './app.ts';
import { DELETE, noVolumeIsLost, provideStorage, RECREATE, Site } from './site.ts';

const cluster = await startCluster({ crds: [App] });
afterAll(() => cluster.stop());
await provideStorage(cluster);

test('re-creating a claim keeps its old volume through a fault at every write', async () => {
  const site = new Site(cluster.api, await cluster.namespace());
  const { passed, skipped, writes } = await explore(cluster, {
    operator,
    observe: [App, PersistentVolumeClaim, PersistentVolume],
    invariants: { noVolumeIsLost },
    async steps({ until }) {
      site.until = until;
      await site.ask([data()], RECREATE);
      await site.reports({ data: 'Bound' });
      await site.ask([data('1Gi', { storageClassName: 'fast' })], RECREATE);
      await site.reports({ data: 'Bound' });
    },
  });
  const deletion = writes.findIndex((write) => write.startsWith('delete persistentvolumeclaims')) + 1;
  expect([...passed, ...skipped]).toEqual(
    expect.arrayContaining([`crash:${deletion - 1}`, `crash:${deletion}`]),
  );
});

test("Delete removes a deleted App's claim, and only after it, through a fault at every write", async () => {
  const site = new Site(cluster.api, await cluster.namespace());
  await explore(cluster, {
    operator,
    observe: [App, PersistentVolumeClaim, PersistentVolume],
    invariants: {
      'no claim goes before its App': (world) =>
        !world.get(App, site.ref) ||
        world.list(PersistentVolumeClaim).every(({ metadata }) => !metadata.deletionTimestamp),
    },
    async steps({ until }) {
      site.until = until;
      await site.ask([data()], DELETE);
      await site.reports({ data: 'Bound' });
      await site.remove();
      await until(async () => !(await site.claim('data')));
    },
  });
});
