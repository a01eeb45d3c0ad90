import { afterAll, describe, expect, test } from '@jest/globals';
import { VolumeAttributesClass } from '@stowage/claims';
import { folderOf, patiently } from '@stowage/claims/test/kubelet.ts';
import { Node, PersistentVolume, PersistentVolumeClaim, VolumeAttachment } from '@stowage/reconcile';
import { LOCAL_PROVISIONER } from '@stowage/testing';
import { mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CLAIM_SPEC, result, startMoves } from './moves.ts';

const { cluster, node, stage, addClass, edit } = await startMoves();
afterAll(() => cluster.stop());
const { api } = cluster;

const policy = (persistentVolumeReclaimPolicy: string) => ({ spec: { persistentVolumeReclaimPolicy } });
const volumesOf = async (className: string) =>
  (await api.list(PersistentVolume)).filter(({ spec }) => spec!.storageClassName === className);

describe('a class with one folder for all', () => {
  test.concurrent(
    "keeps a neighbour's file, which the rollback does not leave to Delete either",
    async () => {
      await addClass('shared', { folder: 'shared' });
      const theirs = join(cluster.folder, 'volumes/shared/neighbour');
      await mkdir(theirs, { recursive: true });
      await writeFile(join(theirs, 'ledger'), 'theirs');
      const { run, now, old } = await stage();
      expect(await run('--to-class=shared', '--yes')).toEqual(
        result(
          1,
          /The new volume .* is retained[^]*back on its old volume.*not empty: it holds neighbour\/ledger/,
        ),
      );
      expect((await now()).claim.spec).toEqual(old.spec);
      expect(await volumesOf('shared')).toMatchObject([
        { metadata: { labels: { 'stowage.dev/retained-by': 'Migrate' } }, ...policy('Retain') },
      ]);
      expect(await readdir(join(theirs, '..'))).toEqual(['neighbour']);
      expect(await readFile(join(theirs, 'ledger'), 'utf8')).toBe('theirs');
    },
  );

  test.concurrent('erases nothing if its volume comes only after an abort', async () => {
    await addClass('tardy', {}, { provisioner: 'example.org/tardy' });
    const { ref, start, ended, now } = await stage();
    const asking = (deleted: boolean) =>
      patiently(async () => {
        const claims = await api.list(PersistentVolumeClaim, { namespace: ref.namespace });
        const claim = claims.find(({ spec }) => spec!.storageClassName === 'tardy')!;
        const isAsked = 'volume.kubernetes.io/storage-provisioner' in claim.metadata.annotations!;
        return isAsked && 'deletionTimestamp' in claim.metadata === deleted && claim;
      });
    const first = start('--to-class=tardy', '--yes');
    await asking(false);
    await first.stop('SIGINT');
    const abort = start('--abort');
    const { namespace, name, uid } = (await asking(true)).metadata;
    // The workload does not wait for the provisioner.
    await patiently(now);
    await api.create(PersistentVolume, {
      metadata: { name: 'tardy', annotations: { 'pv.kubernetes.io/provisioned-by': 'example.org/tardy' } },
      spec: {
        accessModes: ['ReadWriteOnce'],
        capacity: { storage: '1Gi' },
        storageClassName: 'tardy',
        nfs: { server: 'filer.example.org', path: '/exports' },
        claimRef: { namespace, name, uid },
        ...policy('Delete').spec,
      },
    });
    expect(await ended(abort)).toEqual(result(0, /The new volume tardy is retained/));
  });

  test.concurrent('is not moved onto itself', async () => {
    await addClass('one', { folder: 'one' });
    const { run, now } = await stage({ spec: { storageClassName: 'one' } });
    expect(await run('--size=2Gi', '--yes')).toEqual(result(1, /back on its old volume.*are one folder/));
    expect(await readdir(folderOf((await now()).volume))).toEqual(['ledger']);
  });
});

test.concurrent(
  "a driver's furniture stays, and its least size does not become the claim's request",
  async () => {
    await addClass('filer', { furnished: 'true', minSize: '50Gi' });
    const { run, now } = await stage();
    const modeOf = async ({ volume }) => (await stat(folderOf(volume))).mode;
    const mode = await modeOf(await now());
    expect(await run('--to-class=filer', '--yes')).toEqual(result(0, /is now on volume/));
    expect(await readdir(folderOf((await now()).volume))).toEqual(['.snapshot', 'ledger']);
    expect(await modeOf(await now())).toBe(mode);

    expect(await run('--to-class=local', '--yes')).toEqual(result(0, /a new volume, 50Gi of class local/));
    const { claim } = await now();
    expect([claim.spec!.resources, claim.status!.capacity]).toEqual([
      CLAIM_SPEC.resources,
      { storage: '50Gi' },
    ]);
  },
);

test.concurrent(
  "a volume that the driver refuses for good ends the move early, with the driver's words",
  async () => {
    await addClass('small', { maxSize: '5Gi' });
    const { run, now } = await stage();
    expect(await run('--to-class=small', '--size=6Gi', '--copy-deadline=1h', '--yes')).toEqual(
      result(1, /back on its old volume.*the driver refuses.*6Gi is more than the maxSize/),
    );
    await now();
  },
);

describe('protection', () => {
  test.concurrent(
    'holds if someone sets the old volume back to Delete, and the move is aborted',
    async () => {
      const { run, now, interrupted, oldVolume } = await stage();
      await interrupted();
      await edit(PersistentVolume, oldVolume, policy('Delete'));
      expect(await run('--abort')).toEqual(result(0, /back on its old volume/));
      expect((await now()).volume).toMatchObject({ ...oldVolume, ...policy('Delete') });
    },
  );

  test.concurrent('is never weakened by the new class, and the plan says so', async () => {
    await addClass('erasing');
    const { run, now, oldVolume } = await stage();
    expect(await run('--to-class=erasing', '--dry-run')).toEqual(result(0, /Reclaim: Delete/));
    await edit(PersistentVolume, oldVolume, policy('Retain'));
    expect(await run('--to-class=erasing', '--yes')).toEqual(result(0, /Reclaim: Retain/));
    expect((await now()).volume.spec).toMatchObject({
      storageClassName: 'erasing',
      ...policy('Retain').spec,
    });
  });

  test.concurrent(
    'of a volume that was made by hand stays its own, whatever its annotations say',
    async () => {
      await addClass('manual', {}, { provisioner: 'example.org/nfs' });
      const path = join(cluster.folder, 'by-hand');
      await mkdir(path);
      await api.create(PersistentVolume, {
        metadata: { name: 'by-hand', annotations: { 'pv.kubernetes.io/provisioned-by': 'example.org/nfs' } },
        spec: {
          accessModes: ['ReadWriteOnce'],
          capacity: { storage: '1Gi' },
          storageClassName: 'manual',
          hostPath: { path },
        },
      });
      const { run, now } = await stage();
      expect(await run('--to-class=manual', '--yes')).toEqual(result(0, /is now on volume by-hand/));
      expect((await now()).volume).toMatchObject(policy('Retain'));
    },
  );
});

test.concurrent('a move waits for a node that still has the volume in use, or attached', async () => {
  await addClass('disks', { csi: 'true' });
  const { start, ended, now } = await stage({ spec: { storageClassName: 'disks' } });
  const before = await now();
  const { driver, volumeHandle } = before.volume.spec!.csi!;
  const inUse = (volumesInUse: string[]) =>
    patiently(async () => api.setStatus(Node, (await api.get(Node, node.metadata))!, { volumesInUse }));
  await inUse([`kubernetes.io/csi/${driver}^${volumeHandle}`]);
  const command = start('--to-class=local', '--offline', '--yes');
  await patiently(() => expect(command.output()).toContain('is still attached to node node-a.'));

  const attachment = await api.create(VolumeAttachment, {
    metadata: { name: 'stale', finalizers: ['example.org/detach'] },
    spec: {
      attacher: driver,
      nodeName: 'node-b',
      source: { persistentVolumeName: before.volume.metadata.name },
    },
  });
  await inUse([]);
  await patiently(() => expect(command.output()).toContain('attached to node node-b (which is gone'));
  expect((await now()).claim).toEqual(before.claim);
  await edit(VolumeAttachment, attachment, { metadata: { finalizers: null } });
  await cluster.kubectl('delete', 'volumeattachment', 'stale', '--ignore-not-found');
  expect(await ended(command)).toEqual(result(0, /is now on volume/));
});

test.concurrent('the class of attributes is kept unless another is named', async () => {
  await api.create(VolumeAttributesClass, {
    metadata: { name: 'gold' },
    driverName: LOCAL_PROVISIONER,
    parameters: { iops: '9000' },
  } as never);
  await addClass('foreign', {}, { provisioner: 'example.org/other' });
  const { run, now } = await stage({ spec: { volumeAttributesClassName: 'gold' } });
  const attributes = async () =>
    Object.values(await now()).map(({ spec }) => spec!.volumeAttributesClassName);
  expect(await run('--size=500Mi', '--yes')).toEqual(
    result(0, /500Mi of class local with the attributes gold/),
  );
  expect(await attributes()).toEqual(['gold', 'gold']);
  expect(await run('--to-class=foreign', '--yes')).toEqual(
    result(1, /gold is for the driver.*--to-attributes-class/),
  );
  expect(await run('--to-attributes-class=', '--yes')).toEqual(result(0, /is now on volume/));
  expect(await attributes()).toEqual([undefined, undefined]);
});

describe.each([
  ['beside the claim', false],
  ['elsewhere', true],
])('with the copy %s', (_, elsewhere) => {
  test.concurrent("the provisioner sees the real claim's namespace, labels and annotations", async () => {
    const metadata = { labels: { team: 'shop' }, annotations: { 'example.org/key': 'k1' } };
    const { ref, start, ended, now } = await stage({ metadata });
    const name = `keyed-${ref.namespace}`;
    await addClass(name, {}, { provisioner: 'example.org/asleep' });
    const place = elsewhere ? await cluster.namespace() : ref.namespace;
    const command = start(`--to-class=${name}`, `--copy-namespace=${place}`, '--yes');
    await patiently(async () => {
      const asking = (await api.list(PersistentVolumeClaim)).filter(
        ({ spec }) => spec!.storageClassName === name,
      );
      expect(asking).toMatchObject([{ metadata: { ...metadata, namespace: ref.namespace } }]);
    });

    await cluster.kubectl('delete', 'storageclass', name);
    await patiently(() => expect(command.output()).toContain(`there is no StorageClass ${name}`));
    await addClass(name, { folder: 'keyed/${pvc.namespace}/${pvc.name}' });
    expect(await ended(command)).toEqual(result(0, /is now on volume/));
    expect(folderOf((await now()).volume)).toContain(`keyed/${ref.namespace}/`);
  });
});
