import { afterAll, expect, test } from '@jest/globals';
import { StorageClass } from '@stowage/reconcile';
import { eventually, LOCAL_PROVISIONER, startCluster, startProvisioner } from '@stowage/testing';
import { crds, UserVolumePool } from '../src/api.ts';
import { actorsOn, operator, template } from './fixtures.ts';

const cluster = await startCluster({ crds });
afterAll(() => cluster.stop());
await startProvisioner(cluster);
await cluster.run(operator);
const { ask, claim, createPool, edit, served, told } = actorsOn(cluster.api);

async function askOfPool(mistake: object) {
  const name = await cluster.namespace();
  await createPool(name, { claimTemplate: { ...template, ...mistake } });
  return { pool: { name }, request: await ask(name, { pool: name, user: 'alpha' }) };
}

const snapshot = { apiGroup: 'snapshot.storage.k8s.io', kind: 'VolumeSnapshot', name: 'gone' };

test.each([
  ['StorageClass dsik', { storageClassName: 'dsik' }, { storageClassName: 'local' }],
  ['VolumeSnapshot gone', { dataSource: snapshot }, { dataSource: null }],
])(
  'a request names the missing %s, and is served once the pool is corrected',
  async (missing, mistake, claimTemplate) => {
    const { pool, request } = await askOfPool(mistake);
    await told(request, 'Binding', `there is no ${missing}`);
    await edit(UserVolumePool, pool, { spec: { claimTemplate } });
    await served(request);
  },
);

test('a claim whose provisioner may be at work does not follow the pool', async () => {
  await cluster.api.create(StorageClass, { metadata: { name: 'silent' }, provisioner: 'example.org/silent' });
  const { pool, request } = await askOfPool({ storageClassName: 'silent' });
  await eventually(
    async () => 'volume.kubernetes.io/storage-provisioner' in (await claim(request)).metadata.annotations!,
  );
  const before = (await claim(request)).metadata;
  await edit(UserVolumePool, pool, { spec: { claimTemplate: { storageClassName: 'local' } } });
  await served(await ask(await cluster.namespace(), { pool: pool.name, user: 'beta' }));
  expect((await claim(request)).metadata).toEqual(before);
});

test("a size that the storage refuses stalls the request, with the driver's reason", async () => {
  await cluster.api.create(StorageClass, {
    metadata: { name: 'small' },
    provisioner: LOCAL_PROVISIONER,
    allowVolumeExpansion: true,
    parameters: { maxSize: '2Gi' },
  });
  const { pool, request } = await askOfPool({ storageClassName: 'small' });
  await served(request);
  const larger = await ask(
    pool.name,
    { pool: pool.name, user: 'alpha', size: '5Gi', claimName: 'home' },
    'larger',
  );
  await told(larger, 'CannotGrow', 'more than the maxSize');
});
