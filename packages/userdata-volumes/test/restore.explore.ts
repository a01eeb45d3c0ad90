import { afterAll, expect, test } from '@jest/globals';
import { PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { eventually, explore, startCluster, type Scenario } from '@stowage/testing';
import { crds, UserVolumeReceipt, UserVolumeRequest } from '../src/api.ts';
import { AWAITS_VOLUME } from '../src/core/keys.ts';
import { alpha, claimSpec, HOME, setStage } from './stage.ts';

const cluster = await startCluster({ crds });
afterAll(() => cluster.stop());
const { api } = cluster;
const { ask, claim, parked, provision, remove, scenario, served, told } = await setStage(cluster);
const request = { namespace: 'here', name: 'home' };

const restore: Scenario['restore'] = {
  at: (write) => !/uservolume|patch persistentvolumeclaims/.test(write),
  // A claim that has yet to get its volume holds nothing, and is made again when its request is back.
  mayDelete: (object) =>
    object.kind === 'PersistentVolumeClaim' &&
    (!(object as PersistentVolumeClaim).spec?.volumeName || AWAITS_VOLUME in object.metadata.annotations!),
  async afterwards({ until, settle }) {
    await remove(UserVolumeRequest, request);
    const elsewhere = await ask('there', alpha, 'back');
    expect(await served(elsewhere)).toBe(HOME);
    await remove(UserVolumeRequest, elsewhere);
    await parked(HOME);
    await until(() => api.create(PersistentVolumeClaim, { metadata: elsewhere, spec: claimSpec }));
    await told(await ask('here', { ...alpha, user: 'newcomer' }), 'Binding');
    await settle();
  },
};

test.each([
  ['first', undefined],
  [
    'last',
    [PersistentVolume, PersistentVolumeClaim, UserVolumeReceipt, UserVolumeRequest, 'controllers' as const],
  ],
])('a home is restored at any point of its life, with the controller back %s', async (_, order) => {
  const { passed, skipped } = await explore(cluster, {
    ...scenario(async ({ until }) => {
      await ask('here', alpha);
      await until(async () => (await claim(request)).metadata);
      await provision(request);
      await eventually(async () => (await claim(request)).status?.phase === 'Bound');
      for (let visit = 0; visit < 2; visit++) {
        if (visit > 0) await ask('here', alpha);
        await until(async () => (await api.get(UserVolumeRequest, request))?.status?.volumeName === HOME);
        await remove(UserVolumeRequest, request);
        await until(
          async () => (await api.get(PersistentVolume, { name: HOME }))?.spec?.claimRef?.name !== 'home',
        );
      }
    }),
    faults: [],
    restore: { ...restore, order },
  });
  expect(passed.length + skipped.length).toBeGreaterThan(5);
});
