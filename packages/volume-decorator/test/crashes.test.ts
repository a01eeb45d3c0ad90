import { afterAll, test } from '@jest/globals';
import { PersistentVolumeClaim, Pod, ServiceAccount } from '@stowage/reconcile';
import { explore, startCluster } from '@stowage/testing';
import { PersistentVolumeClaimRuntime as Runtime } from '../src/api.ts';
import { helpersFor, operator } from './harness.ts';
import { podSpec } from './manifests.ts';

const cluster = await startCluster({ crds: [Runtime], controllerManager: false });
afterAll(() => cluster.stop());

test('a use of a claim is remembered through a crash, a lost reply or lag at each write', async () => {
  const namespace = await cluster.namespace();
  await cluster.api.create(ServiceAccount, { metadata: { namespace, name: 'default' } });
  const data = { namespace, name: 'data' };
  const app = { namespace, name: 'app' };
  await explore(cluster, {
    operator: () => operator,
    observe: [PersistentVolumeClaim, Pod, Runtime],
    async steps({ api, until }) {
      const { createClaim, shows, remove } = helpersFor(cluster, until);
      await createClaim(data);
      await shows(data, { use: 'Unreferenced' });
      await api.create(Pod, { metadata: app, spec: podSpec('data', { nodeName: 'a' }) });
      await shows(data, { use: 'InUse' });
      await remove(Pod, app);
      await shows(data, { use: 'Unreferenced', lastUsedBy: { name: 'app' } });
    },
  });
});
