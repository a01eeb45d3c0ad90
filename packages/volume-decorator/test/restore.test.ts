import { afterAll, expect, test } from '@jest/globals';
import { PersistentVolumeClaim, Pod, ServiceAccount } from '@stowage/reconcile';
import { eventually, explore, restore, startCluster } from '@stowage/testing';
import { PersistentVolumeClaimRuntime as Runtime } from '../src/api.ts';
import { helpersFor, operator } from './harness.ts';
import { podSpec } from './manifests.ts';

const cluster = await startCluster({ crds: [Runtime], controllerManager: false });
afterAll(() => cluster.stop());

test.each([
  ['before', []],
  ['after', [PersistentVolumeClaim, Pod, Runtime, 'controllers' as const]],
])('a restore at any write deletes nothing, if the controller is back %s the objects', async (_, order) => {
  const namespace = await cluster.namespace();
  await cluster.api.create(ServiceAccount, { metadata: { namespace, name: 'default' } });
  const data = { namespace, name: 'data' };
  const { passed } = await explore(cluster, {
    operator: () => operator,
    observe: [PersistentVolumeClaim, Pod, Runtime],
    async steps({ api, until }) {
      const { createClaim, shows } = helpersFor(cluster, until);
      await api.create(Pod, { metadata: { namespace, name: 'app' }, spec: podSpec('data') });
      await createClaim(data);
      await shows(data, { use: 'InUse' });
    },
    faults: [],
    restore: {
      order,
      async afterwards({ api, until }) {
        const { uid } = (await api.get(PersistentVolumeClaim, data))!.metadata;
        const runtime = await helpersFor(cluster, until).shows(data, { use: 'InUse' });
        expect(runtime.metadata.ownerReferences).toMatchObject([{ uid }]);
      },
    },
  });
  expect(passed).toEqual(expect.arrayContaining(['restore:1', 'restore:2']));
});

test('history lasts through a restore that includes the status', async () => {
  const { api } = cluster;
  const { createClaim, shows, change } = helpersFor(cluster);
  const data = { namespace: await cluster.namespace(), name: 'data' };
  let manager = await cluster.run(operator);
  await createClaim(data);
  const { status } = await shows(data, { use: 'Unreferenced' });
  await manager.stop();

  await restore(cluster, {
    order: [PersistentVolumeClaim, Runtime],
    only: ({ metadata }) => metadata.namespace === data.namespace,
  });
  const idleSince = '2020-01-01T00:00:00Z';
  await change(Runtime, data, (runtime) => api.setStatus(Runtime, runtime, { ...status, idleSince }));
  manager = await cluster.run(operator);
  await eventually(
    async () => (await api.get(Runtime, data))!.metadata.ownerReferences !== undefined && manager.idle,
  );
  await manager.stop();
  expect((await api.get(Runtime, data))!.status).toMatchObject({ idleSince });
});
