import { afterAll, expect, test } from '@jest/globals';
import { PersistentVolumeClaim } from '@stowage/reconcile';
import { startCluster, startProvisioner } from '@stowage/testing';
import { actorsOn, crds, operator, template, UserVolumeRequest } from './fixtures.ts';

const cluster = await startCluster({ crds });
afterAll(() => cluster.stop());
await startProvisioner(cluster);
await cluster.run(operator);

const { api } = cluster;
const { ask, createPool, edit, gone, parked, parkedHome, runPod, served, told } = actorsOn(api);
const pool = 'homes';
await createPool(pool);

test.concurrent('a request that gets no owner expires in its time, and its home is parked', async () => {
  const here = await cluster.namespace();
  const owner = { pool, user: 'abandoned' };
  const volume = await parkedHome(here, owner);
  const began = Date.now();
  await gone(UserVolumeRequest, await ask(here, { ...owner, ttlSecondsUnlessOwned: 4 }));
  // A creationTimestamp is rounded down to the second.
  expect(Date.now() - began).toBeGreaterThan(3000);
  await parked(volume);
});

test.concurrent('a request expires with a first claim that never got a volume', async () => {
  const here = await cluster.namespace();
  await createPool('unserved', { claimTemplate: { ...template, storageClassName: 'missing' } });
  const request = await ask(here, { pool: 'unserved', user: 'first', ttlSecondsUnlessOwned: 6 });
  await told(request, 'Binding');
  await gone(UserVolumeRequest, request);
  await gone(PersistentVolumeClaim, request);
});

test.concurrent('a request stays while it has an owner, or if it has no time to live', async () => {
  const here = await cluster.namespace();
  const { name, uid } = (await runPod({ namespace: here, name: 'owned' }, 'notebook')).metadata;
  const plain = await ask(here, { pool, user: 'plain' }, 'plain');
  const owned = await ask(here, { pool, user: 'owned', ttlSecondsUnlessOwned: 5 }, 'owned');
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Pod', name, uid }];
  await edit(UserVolumeRequest, owned, { metadata: { ownerReferences } });

  await gone(UserVolumeRequest, await ask(here, { pool, user: 'later', ttlSecondsUnlessOwned: 6 }, 'later'));
  await Promise.all([plain, owned].map(served));

  await edit(UserVolumeRequest, owned, { metadata: { ownerReferences: null } });
  await gone(UserVolumeRequest, owned);
});
