import { afterAll, expect, test } from '@jest/globals';
import { ConflictError, PersistentVolumeClaim, StorageClass } from '@stowage/reconcile';
import { eventually, startCluster } from '@stowage/testing';
import { growClaim, growthOf } from '../src/index.ts';

const cluster = await startCluster({ controllerManager: false });
afterAll(() => cluster.stop());
const { api } = cluster;

const claim = (request: string, capacity?: string) =>
  ({
    spec: { resources: { requests: { storage: request } } },
    status: capacity ? { phase: 'Bound', capacity: { storage: capacity } } : { phase: 'Pending' },
  }) as PersistentVolumeClaim;
const [expandable, fixed] = [{ allowVolumeExpansion: true }, {}] as StorageClass[];

test.each([
  ['has it in another spelling', 'enough', claim('2048Mi', '2048Mi'), fixed],
  ['has more', 'enough', claim('3Gi', '3Gi'), fixed],
  ['asked for less and got it', 'enough', claim('1Gi', '2Gi'), expandable],
  ['is pending and asks for it', 'enough', claim('2Gi'), fixed],
  ['is pending and asks for less', 'unbound', claim('1Gi'), expandable],
  ['has less', 'growable', claim('2G', '2G'), expandable],
  ['has asked for it', 'growing', claim('2Gi', '1Gi'), expandable],
  ['has less, in a class without expansion', 'fixed', claim('1Gi', '1Gi'), fixed],
  ['has less, and no class', 'fixed', claim('1Gi', '1Gi'), undefined],
  ['asked for it and was bound to less for good', 'fixed', claim('2Gi', '1Gi'), fixed],
])('towards 2Gi, a claim that %s is %s', (_, growth, given, storageClass) => {
  expect(growthOf(given, '2Gi', storageClass)).toBe(growth);
});

test('growing raises the request, never lowers it, and yields to a later change', async () => {
  await api.create(StorageClass, {
    metadata: { name: 'roomy' },
    provisioner: 'example.org/none',
    allowVolumeExpansion: true,
  });
  const { spec, status } = claim('1Gi', '1Gi');
  const made = await api.create(PersistentVolumeClaim, {
    metadata: { namespace: 'default', name: 'data' },
    spec: { ...spec, storageClassName: 'roomy', accessModes: ['ReadWriteOnce'] },
  });
  const bound = await api.setStatus(PersistentVolumeClaim, made, status!);

  // The server's admission learns of the class a moment late.
  const grown = await eventually(() => growClaim(api, bound, '3Gi'));
  expect(grown.spec!.resources!.requests).toEqual({ storage: '3Gi' });
  await growClaim(api, grown, '2Gi');
  await expect(growClaim(api, bound, '2Gi')).rejects.toThrow(ConflictError);
  expect(await api.get(PersistentVolumeClaim, made.metadata)).toEqual(grown);
});
