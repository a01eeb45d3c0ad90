import { afterAll, expect, test } from '@jest/globals';
import { Job, ownerMarks, PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { explore, startCluster, type Invariant } from '@stowage/testing';
import {
  CONTENT,
  startKubelet,
  withData,
  WITHOUT_JOB_CONTROLLER,
} from '../../../libs/claims/test/kubelet.ts';
import { Nuxeo } from '../src/api.ts';
import { data, MIGRATE, operator, provideStorage, Site } from './fixtures.ts';

// The binder sees only at its next round that a volume now points at a waiting claim, twice in each run.
const manager = {
  ...WITHOUT_JOB_CONTROLLER.flags['kube-controller-manager'],
  'pvclaimbinder-sync-period': '100ms',
};
const cluster = await startCluster({ crds: [Nuxeo], flags: { 'kube-controller-manager': manager } });
afterAll(() => cluster.stop());
await provideStorage(cluster);
await startKubelet(cluster);

const holdsData = (volume?: PersistentVolume) => volume?.metadata.annotations?.[CONTENT] === 'whole';

const invariants: Record<string, Invariant> = {
  'a volume that holds the data is never deleted, Available, or left to its reclaim policy': (
    world,
    before,
  ) =>
    before
      .list(PersistentVolume)
      .filter(holdsData)
      .every(({ metadata }) => {
        const volume = world.get(PersistentVolume, metadata);
        if (!volume || volume.metadata.deletionTimestamp || volume.status?.phase === 'Available')
          return false;
        const { claimRef, persistentVolumeReclaimPolicy } = volume.spec!;
        const claim = world.list(PersistentVolumeClaim).find((held) => held.metadata.uid === claimRef?.uid);
        const held = claim && !claim.metadata.deletionTimestamp && volume.status?.phase === 'Bound';
        return persistentVolumeReclaimPolicy === 'Retain' || held === true;
      }),

  'the name is never given to an empty or half-copied volume': (world) =>
    !world.list(PersistentVolume).some(holdsData) ||
    world
      .list(PersistentVolumeClaim)
      .filter(({ metadata }) => metadata.name === 'data')
      .every(({ spec }) => holdsData(world.get(PersistentVolume, { name: spec!.volumeName ?? '' }))),

  'no kubelet would mount the claim while a Job or a temporary claim exists': (world) => {
    const claims = world.list(PersistentVolumeClaim);
    const claim = claims.find(({ metadata }) => metadata.name === 'data');
    const mountable = claim?.metadata.finalizers?.includes('kubernetes.io/pvc-protection');
    return !mountable || claims.length + world.list(Job).length === 1;
  },
};

test.each([
  ['a move ends on the new volume', 'fast', 'Bound', 2],
  ['a move whose copy fails ends on the old volume', 'cramped', 'MigrationFailed', 1],
])('%s, through a fault at every write', async (_, storageClassName, state, volumes) => {
  const site = new Site(cluster.api, await cluster.namespace());
  // As an earlier Nuxeo would have left it, so that few writes come before the move's.
  const { labels, annotations } = ownerMarks(Nuxeo, site.ref);
  const { passed, writes } = await explore(cluster, {
    operator,
    observe: [Nuxeo, PersistentVolumeClaim, PersistentVolume, Job],
    invariants,
    async steps({ api, until }) {
      site.until = until;
      await site.makeClaim('data', { annotations, labels: { ...labels, 'stowage.dev/unwanted': 'true' } });
      await withData(api, { ...site.ref, name: 'data' });
      await site.ask([data('1Gi', { storageClassName })], MIGRATE);
      await site.reports({ data: state });
      await until(async () => (await api.list(PersistentVolume)).length === volumes);
    },
  });
  const nameIsFree = writes.findLastIndex((write) => write.startsWith('create persistentvolumeclaims'));
  expect(passed).toEqual(expect.arrayContaining([`crash:${nameIsFree}`, `lag:${nameIsFree}`]));
});
