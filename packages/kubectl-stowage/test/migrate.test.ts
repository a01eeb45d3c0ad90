import { afterAll, expect, test } from '@jest/globals';
import { finishCopy, halfCopied, patiently } from '@stowage/claims/test/kubelet.ts';
import { ConfigMap, PersistentVolume, PersistentVolumeClaim, Pod } from '@stowage/reconcile';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { result, startMoves } from './moves.ts';

const { cluster, stage } = await startMoves();
afterAll(() => cluster.stop());
const { api } = cluster;

test.concurrent('it changes nothing in a dry run, unasked, or on wrong input', async () => {
  const { run, now } = await stage();
  const before = await now();
  expect(await run('--to-class=slow', '--dry-run')).toEqual(
    result(0, /1Gi of class local[^]*1Gi of class slow[^]*dry run/),
  );
  expect(await run('--to-class=slow')).toEqual(result(2, /Pass --yes/));
  expect(await run('--yes')).toEqual(result(2, /Missing --to-class/));
  expect(await run('--to-class=slow', '--size=10GB')).toEqual(result(2, /"10GB", which is not a quantity/));
  expect(await run('--size=500')).toEqual(result(2, /500 bytes. Add a unit/));
  expect(await run('--size=500Mi', '--dry-run')).toEqual(
    result(0, /In use: +unknown.*If the files do not fit[^]*500Mi of class local/),
  );
  expect(await run('--to-class=fsat', '--yes')).toEqual(result(1, /no StorageClass fsat/));
  expect(await run('--to-class=local', '--size=1024Mi', '--yes')).toEqual(
    result(0, /in class local already/),
  );
  expect(await run('--abort')).toEqual(result(1, /no unfinished move/));
  expect(await now()).toEqual(before);
});

test.concurrent('offline it waits for pods, and after Ctrl-C a second run resumes', async () => {
  const { ref, old, start, run, ended, now } = await stage();
  const pod = await api.create(Pod, {
    metadata: { ...ref, name: 'web' },
    spec: {
      nodeName: 'node-a',
      containers: [{ name: 'web', image: 'web' }],
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }],
    },
  });
  const first = start('--to-class=slow', '--size=2Gi', '--offline', '--yes');
  await patiently(() => first.output().includes('once these are gone: pod web'));
  await api.delete(Pod, pod, { gracePeriodSeconds: 0 });
  await halfCopied(api, old);
  await first.stop('SIGINT');
  expect(await ended(first)).toEqual(
    result(1, /Interrupted. Run the command again to go on, or with --abort/),
  );

  expect(await run('--to-class=cramped', '--yes')).toEqual(
    result(2, /already being moved to 2Gi of class slow/),
  );
  await finishCopy(api, old);
  expect(await run('--to-class=slow', '--size=2Gi')).toEqual(
    result(0, /unfinished move[^]*is now on volume/),
  );
  expect((await now()).volume.spec).toMatchObject({ storageClassName: 'slow', capacity: { storage: '2Gi' } });
});

test.concurrent('--abort goes back, even while another run is at work', async () => {
  const { old, start, run, ended, now } = await stage();
  const first = start('--to-class=slow', '--offline', '--yes');
  const { volume } = await halfCopied(api, old);
  expect(await run('--abort')).toEqual(result(0, /back on its old volume/));
  expect(await ended(first)).toEqual(result(1, /back on its old volume/));
  expect((await now()).volume.metadata.name).toBe(old.spec!.volumeName);
  await patiently(async () => !(await api.get(PersistentVolume, volume.metadata)));
});

test.concurrent('after the commit, --abort goes back only if the new volume is being deleted', async () => {
  const { ref, old, start, run, now } = await stage();
  const first = start('--to-class=slow', '--offline', '--yes');
  const { volume } = await halfCopied(api, old);
  const edit = (kind, { metadata }, finalizers) =>
    patiently(async () => api.patch(kind, (await api.get(kind, metadata))!, { metadata: { finalizers } }));
  await edit(PersistentVolume, volume, ['example.org/hold']);
  await edit(PersistentVolumeClaim, { metadata: ref }, null);
  const stranger = await api.create(PersistentVolumeClaim, {
    metadata: ref,
    spec: { ...old.spec, volumeName: 'none' },
  });
  await finishCopy(api, old);
  await patiently(() => first.output().includes('another claim has taken the name'));
  await first.stop('SIGINT');
  expect(await run('--abort')).toEqual(result(2, /committed, and can only be finished/));

  await patiently(async () =>
    api.delete(PersistentVolume, (await api.get(PersistentVolume, volume.metadata))!),
  );
  await api.delete(PersistentVolumeClaim, (await api.get(PersistentVolumeClaim, stranger.metadata))!);
  expect(await run('--abort')).toEqual(result(0, /back on its old volume/));
  expect((await now()).volume.metadata.name).toBe(old.spec!.volumeName);
});

test.concurrent(
  'going back to a volume that someone has deleted, it waits until that is restored',
  async () => {
    const { old, start, run, now } = await stage();
    const name = old.spec!.volumeName!;
    const read = async () => (await api.get(PersistentVolume, { name }))!;
    const dropFinalizer = (unwanted: string) =>
      patiently(async () => {
        const volume = await read();
        const finalizers = volume.metadata.finalizers!.filter((finalizer) => finalizer !== unwanted);
        await api.patch(PersistentVolume, volume, { metadata: { finalizers } });
      });
    const first = start('--to-class=slow', '--offline', '--yes');
    await halfCopied(api, old);
    await first.stop('SIGINT');
    await patiently(async () => api.delete(PersistentVolume, await read()));
    // As Kubernetes does if it looks while the volume is released, which is a race.
    await dropFinalizer('kubernetes.io/pv-protection');
    const abort = start('--abort');
    await patiently(() => expect(abort.output()).toContain(`someone deleted volume ${name}`));
    await abort.stop('SIGINT');

    const saved = join(cluster.folder, `${name}.yaml`);
    await writeFile(saved, await cluster.kubectl('get', 'pv', name, '-oyaml'));
    await dropFinalizer('stowage.dev/migration');
    await patiently(async () => !(await read()));
    await cluster.kubectl('create', '-f', saved);
    expect(await run('--abort')).toEqual(result(0, /back on its old volume/));
    const { claim, volume } = await now();
    expect([claim.status!.phase, volume.metadata.name, volume.metadata.deletionTimestamp]).toEqual([
      'Bound',
      name,
      undefined,
    ]);
  },
);

test.concurrent('a copy that fails is rolled back, and the command fails with the reason', async () => {
  const { old, run, now } = await stage();
  expect(await run('--to-class=cramped', '--yes')).toEqual(
    result(1, /back on its old volume .*No space left on device/),
  );
  expect((await now()).claim.spec).toEqual(old.spec);
});

test.concurrent(
  "a move ends, with the old volume retained, if the claim's owner is deleted meanwhile",
  async () => {
    const { ref, old, start, ended } = await stage();
    const owner = await api.create(ConfigMap, { metadata: ref });
    const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'data', uid: owner.metadata.uid }];
    await api.patch(PersistentVolumeClaim, old, { metadata: { ownerReferences } });
    const command = start('--to-class=slow', '--offline', '--yes');
    await halfCopied(api, old);
    await api.delete(ConfigMap, owner);
    await finishCopy(api, old);
    await ended(command);
    await patiently(async () => !(await api.get(PersistentVolumeClaim, ref)));
    expect((await api.get(PersistentVolume, { name: old.spec!.volumeName! }))!.metadata.labels).toEqual({
      'stowage.dev/migrated-from': 'true',
    });
  },
);
