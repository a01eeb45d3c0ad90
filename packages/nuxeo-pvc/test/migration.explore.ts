import { afterAll, expect, test } from '@jest/globals';
import {
  Job,
  Node,
  ownerMarks,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
} from '@stowage/reconcile';
import { eventually, explore, LOCAL_PROVISIONER, startCluster, type Invariant } from '@stowage/testing';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  CONTENT,
  folderOf,
  startKubelet,
  withData,
  WITHOUT_JOB_CONTROLLER,
} from '../../../libs/claims/test/kubelet.ts';
import { Nuxeo } from '../src/api.ts';
import { data, MIGRATE, operator, provideStorage, Site } from './fixtures.ts';

// The binder sees only at its next round that a volume now points at a waiting claim.
const manager = {
  ...WITHOUT_JOB_CONTROLLER.flags['kube-controller-manager'],
  'pvclaimbinder-sync-period': '100ms',
};
const cluster = await startCluster({ crds: [Nuxeo], flags: { 'kube-controller-manager': manager } });
afterAll(() => cluster.stop());
await provideStorage(cluster);
await startKubelet(cluster);

const node = await cluster.api.create(Node, {
  metadata: { name: 'node-a', labels: { 'kubernetes.io/hostname': 'node-a' } },
});
await eventually(async () =>
  cluster.api.patch(Node, (await cluster.api.get(Node, node.metadata))!, { spec: { taints: null } }),
);
for (const [name, parameters, volumeBindingMode] of [
  [
    'awkward',
    { folder: '${pvc.namespace}/${pvc.name}', furnished: 'true', minSize: '5Gi', topology: 'node' },
    'WaitForFirstConsumer',
  ],
  ['shared', { folder: 'shared' }, 'Immediate'],
] as const) {
  const manifest = { metadata: { name }, provisioner: LOCAL_PROVISIONER, parameters, volumeBindingMode };
  await cluster.api.create(StorageClass, manifest);
}
const neighbour = join(cluster.folder, 'volumes/shared/neighbour');
mkdirSync(neighbour, { recursive: true });
writeFileSync(join(neighbour, 'ledger'), 'theirs');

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

/** Moves a claim with data, and waits for its last state and number of volumes. */
async function moveInto(storageClassName: string, state: string, volumes: number) {
  const site = new Site(cluster.api, await cluster.namespace());
  // As an earlier Nuxeo would have left it, so that few writes come before the move's.
  const { labels, annotations } = ownerMarks(Nuxeo, site.ref);
  return {
    site,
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
  };
}

test.each([
  ['a move ends on a volume that is named, furnished, rounded up and tied to a node', 'awkward', 'Bound', 2],
  ['a move whose copy fails ends on the old volume', 'cramped', 'MigrationFailed', 1],
])('%s, through a fault at every write', async (_, storageClassName, state, volumes) => {
  const { passed, writes } = await explore(cluster, await moveInto(storageClassName, state, volumes));
  const nameIsFree = writes.findLastIndex((write) => write.startsWith('create persistentvolumeclaims'));
  expect(passed).toEqual(expect.arrayContaining([`crash:${nameIsFree}`, `lag:${nameIsFree}`]));
});

test("a move into a neighbour's folder erases nothing, through a crash at every write", async () => {
  await explore(cluster, { ...(await moveInto('shared', 'MigrationFailed', 2)), faults: ['crash'] });
  expect(readFileSync(join(neighbour, 'ledger'), 'utf8')).toBe('theirs');
});

test('a move that is restored from a backup ends with the data under the name, and no volume deleted', async () => {
  const { site, ...scenario } = await moveInto('fast', 'Bound', 2);
  const { passed } = await explore(cluster, {
    ...scenario,
    // A restore itself makes each volume Available.
    invariants: {},
    faults: [],
    restore: {
      at: (write) => /^(create|delete) /.test(write),
      mayDelete: ({ kind }) => kind !== 'PersistentVolume',
      async afterwards({ until }) {
        site.until = until;
        await site.reports({ data: 'Bound' });
        const volume = await site.volumeOf(await site.bound('data'));
        expect(readFileSync(join(folderOf(volume!), 'ledger'), 'utf8')).toBe('ours');
      },
    },
  });
  expect(passed.filter((run) => run.startsWith('restore:')).length).toBeGreaterThan(5);
});
