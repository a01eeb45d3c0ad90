import { afterAll, expect, test } from '@jest/globals';
import { ConfigMap, PersistentVolumeClaim, type Ref } from '@stowage/reconcile';
import { actionsOn, startCluster, startProvisioner } from '@stowage/testing';
import { actorsOn, crds, operator, template, UserVolumeRequest } from './fixtures.ts';

const cluster = await startCluster({ crds });
afterAll(() => cluster.stop());
await startProvisioner(cluster);
await cluster.run(operator);

const { api } = cluster;
const { ask, createPool, edit, gone, parked, served, told } = actorsOn(api);
const { existing } = actionsOn(api);
const pool = 'homes';
await createPool(pool);

/** A request that cannot expire before the test has taken its owner away. */
async function askOwned(namespace: string, spec: UserVolumeRequest['spec']) {
  const ref = { namespace, name: 'owned' };
  const { name, uid } = (await api.create(ConfigMap, { metadata: ref })).metadata;
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name, uid }];
  await api.create(UserVolumeRequest, {
    metadata: { ...ref, ownerReferences },
    spec: { ...spec, ttlSecondsUnlessOwned: 1 },
  });
  return ref;
}

async function expiresWithoutOwner(request: Ref) {
  await edit(UserVolumeRequest, request, { metadata: { ownerReferences: null } });
  await gone(UserVolumeRequest, request);
}

test.concurrent('a request expires in its time, unless it has an owner or no time to live', async () => {
  const here = await cluster.namespace();
  const plain = await ask(here, { pool, user: 'plain' }, 'plain');
  const owned = await askOwned(here, { pool, user: 'owned' });
  const began = Date.now();
  await gone(UserVolumeRequest, await ask(here, { pool, user: 'abandoned', ttlSecondsUnlessOwned: 4 }));
  // A creationTimestamp is rounded down to the second.
  expect(Date.now() - began).toBeGreaterThan(3000);
  await Promise.all([plain, owned].map(served));
});

test.concurrent('the home of an expired request is parked', async () => {
  const request = await askOwned(await cluster.namespace(), { pool, user: 'served' });
  const volume = await served(request);
  await expiresWithoutOwner(request);
  await parked(volume);
});

test.concurrent('a request expires with a first claim that never got a volume', async () => {
  await createPool('unserved', { claimTemplate: { ...template, storageClassName: 'missing' } });
  const request = await askOwned(await cluster.namespace(), { pool: 'unserved', user: 'first' });
  await told(request, 'Binding');
  await existing(PersistentVolumeClaim, request);
  await expiresWithoutOwner(request);
  await gone(PersistentVolumeClaim, request);
});
