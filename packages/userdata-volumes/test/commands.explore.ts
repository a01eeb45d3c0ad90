import { afterAll, expect, test } from '@jest/globals';
import { PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { explore, startCluster } from '@stowage/testing';
import { binOf } from '@stowage/tools';
import { crds } from '../src/api.ts';
import { alpha, claimSpec, HOME, invariantsFor, setStage } from './stage.ts';

const cluster = await startCluster({ crds });
afterAll(() => cluster.stop());
const { claim, gone, provision, receiptOf, scenario, startParked, volume } = await setStage(cluster);

const bin = (...args: string[]) => [process.execPath, binOf('userdata-volumes'), ...args, '--yes'];
const old = { namespace: 'here', name: 'old' };

test('adopt makes a retained home with a receipt, through a fault at every write', async () => {
  const { writes } = await explore(cluster, {
    ...scenario(async ({ api, until, command }) => {
      await api.create(PersistentVolumeClaim, { metadata: old, spec: claimSpec });
      await provision(old);
      await until(async () => (await claim(old)).status?.phase === 'Bound');
      await command(bin('adopt', alpha.pool, alpha.user, '--claim=here/old'));
      await until(async () => (await receiptOf(alpha)).spec.volumeName === HOME);
      expect((await volume(HOME)).spec?.persistentVolumeReclaimPolicy).toBe('Retain');
    }),
    invariants: invariantsFor(({ metadata }) => metadata.name === old.name),
  });
  expect(writes).toContain(`patch persistentvolumes ${HOME}`);
});

test("purge erases one user's home and receipt, and never frees it, through a fault at every write", async () => {
  const beta = { ...alpha, user: 'beta' };
  const { writes } = await explore(cluster, {
    ...scenario(async ({ until, command }) => {
      await startParked();
      await startParked(beta, 'beta');
      await command(bin('purge', alpha.pool, alpha.user));
      await gone(PersistentVolume, { name: HOME });
      await until(async () => !(await receiptOf(alpha)));
    }),
    invariants: {
      'no volume is ever free': (world) => world.list(PersistentVolume).every(({ spec }) => spec?.claimRef),
      "another's home stays": (world, before) =>
        !before.get(PersistentVolume, { name: 'beta' }) ||
        world.get(PersistentVolume, { name: 'beta' })?.spec?.persistentVolumeReclaimPolicy === 'Retain',
    },
  });
  expect(writes.at(-1)).toMatch(/^delete uservolumereceipts /);
});
