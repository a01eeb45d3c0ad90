import { afterAll, expect, test } from '@jest/globals';
import { PersistentVolumeClaim, Pod } from '@stowage/reconcile';
import { explore, startCluster } from '@stowage/testing';
import { PersistentVolumeClaimRuntime as Runtime } from '../src/api.ts';
import { helpersFor, operator } from './harness.ts';
import { podSpec } from './manifests.ts';

const cluster = await startCluster({ crds: [Runtime] });
afterAll(() => cluster.stop());

test("a claim's life, and its namesake's, survive a crash, a lost reply or lag at each write", async () => {
  const namespace = await helpersFor(cluster).newNamespace();
  const data = { namespace, name: 'data' };
  const app = { namespace, name: 'app' };
  await explore(cluster, {
    operator: () => operator,
    observe: [PersistentVolumeClaim, Pod, Runtime],
    async steps({ api, until }) {
      const { shows, createClaim, remove, gone } = helpersFor(cluster, until);
      await createClaim(data);
      await shows(data, { use: 'Unreferenced' });
      await api.create(Pod, { metadata: app, spec: podSpec('data', { nodeName: 'a' }) });
      await shows(data, { use: 'InUse' });
      await remove(PersistentVolumeClaim, data);
      await shows(data, { findings: [{ reason: 'DeletionBlocked' }] });
      await remove(Pod, app);
      await gone(PersistentVolumeClaim, data);

      const { uid } = (await createClaim(data)).metadata;
      await until(async () => {
        const runtime = await api.get(Runtime, data);
        expect(runtime).toMatchObject({
          metadata: { ownerReferences: [{ uid }] },
          status: { use: 'Unreferenced' },
        });
        expect(runtime?.status?.lastUsedBy).toBeUndefined();
      });
    },
    invariants: {
      'a runtime object never changes hands': (world, before) => {
        const [now, then] = [world, before].map((moment) => moment.get(Runtime, data)?.metadata);
        if (now && now.uid === then?.uid) expect(now.ownerReferences).toEqual(then.ownerReferences);
      },
    },
  });
});
