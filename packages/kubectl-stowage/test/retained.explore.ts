import { expect, test } from '@jest/globals';
import { CONTENT, startWorkload, withData } from '@stowage/claims/test/kubelet.ts';
import { cluster, invariants, OBSERVED } from '@stowage/claims/test/move-scenario.ts';
import { defineController, Job, PersistentVolume, PersistentVolumeClaim, ready } from '@stowage/reconcile';
import { actionsOn, eventually, explore, LOCAL_PROVISIONER } from '@stowage/testing';
import {
  actorsOn,
  crds,
  withoutPools,
  UserVolumeReceipt,
  UserVolumeRequest,
} from '@stowage/userdata-volumes/test/fixtures.ts';
import { mkdir } from 'node:fs/promises';
import { BIN, CLAIM_SPEC } from './moves.ts';

const plugin = (...args: string[]) => [process.execPath, BIN, ...args, '--yes'];
// Nothing is installed in the cluster, but an exploration needs a controller.
const idle = () => ({
  name: 'idle',
  controllers: [defineController({ for: Job, reconcile: () => ready() })],
});
/** A command stops at a volume that changes under it, so the binder must be done. */
const released = (api, name: string) =>
  eventually(async () => (await api.get(PersistentVolume, { name })).status.phase === 'Released');

/** The claim `data`, and the volume `former`, as a move of the first release has left them. */
async function afterMove({ api }, ref: { namespace: string; name: string }) {
  await api.create(PersistentVolumeClaim, { metadata: ref, spec: CLAIM_SPEC });
  const { spec } = await withData(api, ref);
  const journal = {
    ...{ version: 1, phase: 'Done', newVolume: spec.volumeName, reclaimPolicy: 'Delete' },
    claim: {
      ...ref,
      uid: 'earlier',
      spec: { ...CLAIM_SPEC, storageClassName: 'fast', volumeName: 'former' },
    },
    target: { spec: CLAIM_SPEC, reclaimPolicy: 'Delete' },
    copier: { namespace: ref.namespace, image: 'copier', deadlineSeconds: 60 },
  };
  const annotations = {
    'stowage.dev/migration': JSON.stringify(journal),
    'pv.kubernetes.io/provisioned-by': LOCAL_PROVISIONER,
    [CONTENT]: 'whole',
  };
  await api.create(PersistentVolume, {
    metadata: { name: 'former', labels: { 'stowage.dev/migrated-from': 'true' }, annotations },
    spec: {
      storageClassName: 'fast',
      accessModes: CLAIM_SPEC.accessModes,
      capacity: CLAIM_SPEC.resources.requests,
      persistentVolumeReclaimPolicy: 'Retain',
      claimRef: { ...ref, name: `parked:${ref.name}`, uid: 'nobody' },
      hostPath: { path: `${cluster.folder}/volumes/former` },
    },
  });
  await released(api, 'former');
}

test('an undo is finished by running it again, after a crash at any write', async () => {
  const ref = { namespace: await cluster.namespace(), name: 'data' };
  const { writes } = await explore(cluster, {
    ...{ operator: idle, observe: OBSERVED, invariants, faults: ['crash'] },
    async steps({ api, command }) {
      await afterMove({ api }, ref);
      await startWorkload(api, ref.namespace, { isReady: false });
      await command(plugin('undo', 'data', '-n', ref.namespace, '--to-volume=former', '--evict'));
      expect(await api.get(PersistentVolumeClaim, ref)).toMatchObject({
        spec: { volumeName: 'former' },
        status: { phase: 'Bound' },
      });
    },
  });
  expect(writes).toContain(`delete persistentvolumeclaims ${ref.namespace}/data`);
});

test('a cleanup erases only the retained volume, and never frees it, through a fault at every write', async () => {
  const ref = { namespace: await cluster.namespace(), name: 'data' };
  const { writes } = await explore(cluster, {
    ...{ operator: idle, observe: OBSERVED, faults: ['crash', 'lost-reply', 'lost-request'] },
    invariants: {
      'no volume is free': (world) => world.list(PersistentVolume).every(({ spec }) => spec!.claimRef?.uid),
      'the successor stays': (world, before) =>
        before
          .list(PersistentVolume)
          .every(({ metadata }) => metadata.name === 'former' || world.get(PersistentVolume, metadata)),
    },
    async steps({ api, until, command }) {
      await afterMove({ api }, ref);
      await command(plugin('cleanup', '-n', ref.namespace));
      await actionsOn(api, until).gone(PersistentVolume, { name: 'former' });
    },
  });
  expect(writes).toEqual(['patch persistentvolumes former']);
});

test('a restore never frees the volume, and ends with it bound, through a fault at every write', async () => {
  const ref = { namespace: await cluster.namespace(), name: 'data' };
  const { writes } = await explore(cluster, {
    ...{ operator: idle, observe: OBSERVED, faults: ['crash', 'lost-reply', 'lost-request'] },
    invariants: {
      'each volume is reserved': (world) =>
        world.list(PersistentVolume).every(({ spec }) => spec!.claimRef?.uid),
      'no volume goes': (world, before) =>
        before.list(PersistentVolume).every(({ metadata }) => world.get(PersistentVolume, metadata)),
    },
    async steps({ api, command }) {
      await afterMove({ api }, ref);
      await command(plugin('restore', 'former', `--as=${ref.namespace}/earlier`));
      expect(await api.get(PersistentVolumeClaim, { ...ref, name: 'earlier' })).toMatchObject({
        spec: { volumeName: 'former' },
        status: { phase: 'Bound' },
      });
    },
  });
  expect(writes).toContain('patch persistentvolumes former');
});

test('a home is one volume with its files, and reaches its returning user, after a crash at any write', async () => {
  await cluster.install(...crds);
  const namespace = await cluster.namespace();
  const owner = { pool: 'homes', user: 'student' };
  const { createPool, ask, served } = actorsOn(cluster.api);
  await createPool(owner.pool, { onVolumeLost: 'StartEmpty' });
  const record = { 'stowage.dev/pool': owner.pool, 'stowage.dev/user': owner.user };
  const homesIn = (world) => {
    const recorded = world
      .list(PersistentVolume)
      .filter(({ metadata }) => metadata.annotations?.['stowage.dev/user']);
    const journals = recorded.map(({ metadata }) => metadata.annotations['stowage.dev/migration'] ?? '{}');
    return recorded.filter(
      ({ metadata }) => !journals.some((text) => JSON.parse(text).newVolume === metadata.name),
    );
  };

  const { writes } = await explore(cluster, {
    operator: () => withoutPools,
    observe: [UserVolumeRequest, UserVolumeReceipt, ...OBSERVED],
    faults: ['crash'],
    // What follows the move is an ordinary return, which the controller's own explorations cover.
    at: (write, i, writes) =>
      !write.includes('/status ') && i <= writes.lastIndexOf('patch persistentvolumes old'),
    invariants: {
      'one volume is the home, and has its files': (world) =>
        world.list(PersistentVolume).length === 0 ||
        homesIn(world)
          .map(({ metadata }) => metadata.annotations[CONTENT])
          .join() === 'whole',
      "the user's claim leads to the home alone, and not during its move": (world) =>
        world
          .list(PersistentVolume)
          .every(
            (volume) =>
              volume.spec!.claimRef?.name !== 'home' ||
              (homesIn(world).includes(volume) && !volume.metadata.labels?.['stowage.dev/migrating']),
          ),
      'no volume with the files is free, or left to its reclaim policy': (world) =>
        world
          .list(PersistentVolume)
          .filter(({ metadata }) => metadata.annotations?.[CONTENT] === 'whole')
          .every(({ spec }) => spec!.claimRef?.uid && spec!.persistentVolumeReclaimPolicy === 'Retain'),
    },
    async steps({ api, until, command }) {
      const path = `${cluster.folder}/volumes/home`;
      await mkdir(path, { recursive: true });
      await api.create(PersistentVolume, {
        metadata: { name: 'old', annotations: { ...record, [CONTENT]: 'whole' } },
        spec: {
          storageClassName: 'local',
          accessModes: CLAIM_SPEC.accessModes,
          capacity: CLAIM_SPEC.resources.requests,
          persistentVolumeReclaimPolicy: 'Retain',
          claimRef: { namespace, name: 'parked:home', uid: 'nobody' },
          hostPath: { path },
        },
      });
      await released(api, 'old');
      await until(async () => (await api.list(UserVolumeReceipt)).length === 1);
      const returning = until(
        async () =>
          'stowage.dev/migration' in
          (await api.get(PersistentVolume, { name: 'old' }))!.metadata.annotations!,
      ).then(() => ask(namespace, owner));
      await command(plugin('homes', 'migrate', owner.pool, '--to-class=fast'));
      expect(await served(await returning)).not.toBe('old');
    },
  });
  expect(writes).toContain('patch persistentvolumes old');
});
