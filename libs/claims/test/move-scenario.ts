// A cluster and a scenario for exploring moves. Each exploration has a file of its own, so that they run side by side.
import { afterAll } from '@jest/globals';
import {
  Job,
  ownerMarks,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  Secret,
  StorageClass,
} from '@stowage/reconcile';
import { LOCAL_PROVISIONER, startCluster, type Invariant } from '@stowage/testing';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, controllersFor, data, operator } from './app.ts';
import { NetworkPolicy } from '../src/migrate/pods/manifests.ts';
import { addNode } from './pod-kubelet.ts';
import { CONTENT, startKubelet, startWorkload, withData, WITHOUT_JOB_CONTROLLER } from './kubelet.ts';
import { EVICT, MIGRATE, provideStorage, Site } from './site.ts';

// The binder sees only at its next round that a volume now points at a waiting claim.
const manager = {
  ...WITHOUT_JOB_CONTROLLER.flags['kube-controller-manager'],
  'pvclaimbinder-sync-period': '100ms',
};
export const cluster = await startCluster({ crds: [App], flags: { 'kube-controller-manager': manager } });
afterAll(() => cluster.stop());
await provideStorage(cluster);
await startKubelet(cluster);

await addNode(cluster);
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
export const neighbour = join(cluster.folder, 'volumes/shared/neighbour');
mkdirSync(neighbour, { recursive: true });
writeFileSync(join(neighbour, 'ledger'), 'theirs');

const holdsData = (volume?: PersistentVolume) => volume?.metadata.annotations?.[CONTENT] === 'whole';

export const invariants: Record<string, Invariant> = {
  'a volume that holds the data is never deleted, free for another name, or left to its reclaim policy': (
    world,
    before,
  ) =>
    before
      .list(PersistentVolume)
      .filter(holdsData)
      .every(({ metadata }) => {
        const volume = world.get(PersistentVolume, metadata);
        if (!volume || volume.metadata.deletionTimestamp) return false;
        const { claimRef, persistentVolumeReclaimPolicy } = volume.spec!;
        if (!claimRef?.uid && claimRef?.name !== 'data') return false;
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

  'while the name is free, a volume that holds the data waits for it': (world) =>
    world.list(PersistentVolumeClaim).some(({ metadata }) => metadata.name === 'data') ||
    !world.list(PersistentVolume).some(holdsData) ||
    world
      .list(PersistentVolume)
      .some(
        (volume) => holdsData(volume) && volume.spec!.claimRef?.name === 'data' && !volume.spec!.claimRef.uid,
      ),

  'no kubelet would mount the claim while a Job or a last round runs, or another claim names its volume': (
    world,
  ) => {
    const claims = world.list(PersistentVolumeClaim);
    const claim = claims.find(({ metadata }) => metadata.name === 'data');
    const volume = world.get(PersistentVolume, { name: claim?.spec!.volumeName ?? '' });
    const mountable =
      claim?.metadata.finalizers?.includes('kubernetes.io/pvc-protection') &&
      volume?.spec!.claimRef?.uid === claim.metadata.uid;
    const rivals = claims.filter(
      (other) => other !== claim && other.spec!.volumeName === claim?.spec!.volumeName,
    );
    const lastRounds = world
      .list(Pod)
      .filter(({ metadata }) => metadata.annotations?.['stowage.dev/last-round']);
    return !mountable || rivals.length + world.list(Job).length + lastRounds.length === 0;
  },

  'no last round runs beside a pod of the workload': (world) =>
    !world.list(Pod).some(({ metadata }) => metadata.annotations?.['stowage.dev/last-round']) ||
    !world.list(Pod).some(({ metadata }) => metadata.name === 'web'),
};

export const OBSERVED = [PersistentVolumeClaim, PersistentVolume, Job, Pod, Secret, NetworkPolicy];

/** Moves a claim with data, and waits for its last state and number of volumes. */
export async function moveInto(
  storageClassName: string,
  state: string,
  volumes: number,
  { live = false } = {},
) {
  const site = new Site(cluster.api, await cluster.namespace());
  // As an earlier App would have left it, so that few writes come before the move's.
  const { labels, annotations } = ownerMarks(App, site.ref);
  return {
    site,
    operator: live
      ? () => ({ name: 'live', controllers: controllersFor({ namespace: 'default', live }) })
      : operator,
    observe: [App, ...OBSERVED],
    // The owner's status says nothing that the next reconcile would not say again.
    at: (write: string) => !write.includes('/status '),
    invariants,
    async steps({ api, until }) {
      site.until = until;
      await site.makeClaim('data', { annotations, labels: { ...labels, 'stowage.dev/unwanted': 'true' } });
      await withData(api, { ...site.ref, name: 'data' });
      if (live) await startWorkload(api, site.ref.namespace);
      await site.ask([data('1Gi', { storageClassName })], { ...MIGRATE, ...EVICT });
      await site.reports({ data: state });
      await until(async () => (await api.list(PersistentVolume)).length === volumes);
    },
  };
}
