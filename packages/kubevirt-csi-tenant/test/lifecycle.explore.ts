import { afterAll, expect, test } from '@jest/globals';
import { Namespace, PersistentVolume, StorageClass } from '@stowage/reconcile';
import { explore, startCluster } from '@stowage/testing';
import { Tenant } from '../src/api.ts';
import { everywhere } from './scenarios.ts';
import { administrator, isDefault, NAMESPACE, PARTS, TENANT, volume } from './support.ts';

// Without the controller manager, the writes of a run are the same every time.
const cluster = await startCluster({ crds: [Tenant], controllerManager: false });
afterAll(() => cluster.stop());
const { api } = cluster;
await api.create(Namespace, { metadata: { name: NAMESPACE } });

const fast = { infraStorageClassName: 'fast' };
const slow = { infraStorageClassName: 'slow' };

test('an install, and a deletion that waits for a volume, outlast any crash', async () => {
  await explore(cluster, {
    ...everywhere,
    async steps({ until }) {
      const { ask, clear, existing, gone, remove, reported } = administrator(api, until);
      await ask({ storageClasses: [fast] }, 'RollingOut');
      for (const [kind, ref] of PARTS) await existing(kind, ref);
      await api.create(PersistentVolume, volume('data'));
      await remove(Tenant, TENANT);
      await reported('DriverInUse');
      await clear(PersistentVolume);
      await gone(Tenant, TENANT);
      for (const [kind, ref] of PARTS) expect(await api.get(kind, ref)).toBeUndefined();
    },
  });
});

test("a replacement that also moves the default keeps other people's marks, and never shows two defaults", async () => {
  const marks = { labels: { team: 'a' }, annotations: { note: 'mine' } };
  await explore(cluster, {
    ...everywhere,
    async steps({ until }) {
      const { ask, edit, shows, storageClass } = administrator(api, until);
      await ask({ storageClasses: [fast, { ...slow, isDefaultClass: true }] }, 'RollingOut');
      await edit(StorageClass, { name: 'kubevirt-fast' }, { metadata: marks });
      await ask(
        { storageClasses: [{ ...fast, reclaimPolicy: 'Retain', isDefaultClass: true }, slow] },
        'RollingOut',
      );
      await shows(StorageClass, { name: 'kubevirt-fast' }, { metadata: marks, reclaimPolicy: 'Retain' });
      expect(isDefault(await storageClass('kubevirt-fast'))).toBe(true);
    },
  });
});
