import { afterAll, expect, test } from '@jest/globals';
import { Namespace, PersistentVolume, StorageClass } from '@stowage/reconcile';
import { explore, startCluster } from '@stowage/testing';
import { Tenant } from '../src/api.ts';
import { everywhere } from './scenarios.ts';
import { administrator, NAMESPACE, TENANT, volume } from './support.ts';

const cluster = await startCluster({ crds: [Tenant], controllerManager: false });
afterAll(() => cluster.stop());
const { api } = cluster;
await api.create(Namespace, { metadata: { name: NAMESPACE } });

const fast = { infraStorageClassName: 'fast' };
const FAST = { name: 'kubevirt-fast' };
const settings = { reclaimPolicy: 'Retain', mountOptions: ['noatime'] };

test.each([
  ['first', [Tenant]],
  ['last', []],
])('a restore that brings the Tenant back %s deletes, seizes and forgets nothing', async (_, order) => {
  await explore(cluster, {
    ...everywhere,
    faults: [],
    async steps({ until }) {
      const { ask } = administrator(api, until);
      const foreign = { metadata: { name: 'kubevirt-foreign' }, provisioner: 'example.org/other' };
      await api.create(StorageClass, foreign);
      const parameters = { ...fast, bus: 'scsi' };
      await api.create(StorageClass, {
        metadata: FAST,
        provisioner: 'csi.kubevirt.io',
        parameters,
        ...settings,
      });
      await api.create(PersistentVolume, volume('data', { storageClassName: 'kubevirt-old' }));
      await ask({ storageClasses: [fast, { infraStorageClassName: 'old' }] }, 'RollingOut');
      await ask({ storageClasses: [{ ...fast, bus: 'virtio' }] }, 'RollingOut');
    },
    invariants: {
      ...everywhere.invariants,
      'the class never loses what the Tenant does not state': (world) =>
        expect(world.get(StorageClass, FAST) ?? settings).toMatchObject(settings),
      "another driver's class is not taken": (world) =>
        !world.get(StorageClass, { name: 'kubevirt-foreign' })?.metadata.ownerReferences,
    },
    restore: {
      // From when the classes are the Tenant's, and so through each step of the replacement.
      at: (_write, i, writes) => i >= writes.findIndex((write) => write.includes('tenants/status')),
      order,
      mayDelete: ({ metadata }, backup) =>
        metadata.name === FAST.name &&
        backup.get(StorageClass, FAST)?.parameters?.['bus'] !==
          (backup.get(Tenant, TENANT)?.spec?.storageClasses?.[0]?.bus ?? 'scsi'),
      async afterwards({ until }) {
        const { existing, shows } = administrator(api, until);
        const { uid } = (await existing(Tenant, TENANT)).metadata;
        await shows(StorageClass, FAST, { metadata: { ownerReferences: [{ uid }] } });
      },
    },
  });
});
