// What becomes of the volumes that moves retain, and of homes.
import { afterAll, describe, expect, test } from '@jest/globals';
import { finishCopy, folderOf, halfCopied, patiently, startWorkload } from '@stowage/claims/test/kubelet.ts';
import { STOPS, running } from '@stowage/claims/test/pod-kubelet.ts';
import { defineKind, PersistentVolume, PersistentVolumeClaim, Pod, Type } from '@stowage/reconcile';
import { actorsOn, crds, operator, UserVolumeRequest } from '@stowage/userdata-volumes/test/fixtures.ts';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { BIN, result, startMoves } from './moves.ts';

const VolumeSnapshotContent = defineKind({
  ...{ group: 'snapshot.storage.k8s.io', version: 'v1', scope: 'Cluster' },
  ...{ kind: 'VolumeSnapshotContent', plural: 'volumesnapshotcontents' },
  schema: Type.Object({ spec: Type.Object({}, { 'x-kubernetes-preserve-unknown-fields': true }) }),
});

const { cluster, shop, addClass } = await startMoves({}, crds);
afterAll(() => cluster.stop());
const { api } = cluster;
await addClass('fast');
await addClass('fastest');
await addClass('csi', { csi: 'true' });
await cluster.run(operator);

const volume = async (name: string) => (await api.get(PersistentVolume, { name }))!;

/** The claim `data`, which a move has taken from `first` to `second`, and which has been written to since. */
async function moved(spec = {}) {
  const site = await shop();
  const first = (await site.add('data', spec, { labels: { app: 'shop' } })).spec!.volumeName!;
  const { volume: second } = await site.json('migrate', 'data', '--to-class=fast', '--size=2Gi', '--yes');
  await site.write('data', 'newer');
  return { ...site, first, second };
}

describe('undo', () => {
  test.concurrent(
    'says what it leaves behind, gives the claim its old volume and spec, and can be undone',
    async () => {
      const { namespace, run, json, claim, state, first, second } = await moved();
      const web = await startWorkload(api, namespace, { isReady: false });
      expect(await run('undo', 'data', '--evict')).toEqual(
        result(2, /Behind: +all that was written since 20.*ago[^]*it evicts pod web[^]*Pass --yes/),
      );
      expect(await json('undo', 'data', '--evict', '--yes')).toMatchObject({
        status: 0,
        outcome: 'Moved',
        oldVolume: second,
        volume: first,
      });
      expect([await state('data'), await api.get(Pod, web.metadata)]).toEqual([['local:data'], undefined]);
      expect(await claim('data')).toMatchObject({
        metadata: { labels: { app: 'shop' } },
        spec: { storageClassName: 'local', resources: { requests: { storage: '1Gi' } } },
      });
      const { metadata, spec } = await volume(first);
      expect([JSON.stringify(metadata.labels ?? {}), spec!.persistentVolumeReclaimPolicy]).toEqual([
        '{}',
        'Delete',
      ]);

      expect(await run('undo', 'data', `--to-volume=${first}`, '--yes')).toEqual(result(0, /already/));
      expect(await run('undo', 'data', '--yes')).toEqual(result(0, new RegExp(`is now on volume ${second}`)));
      expect(await state('data')).toEqual(['fast:newer']);
      await startWorkload(api, namespace, { isReady: false });
      expect(await run('undo', 'pod/web', '--evict', '--yes')).toEqual(result(0, /1 claim moved/));
      expect(await run('cleanup', '--yes')).toEqual(result(1, /an undo has left its data behind/));
    },
  );

  test.concurrent('waits for the pods, holds its volume against cleanup, and can be aborted', async () => {
    const { namespace, run, start, state, first } = await moved();
    await startWorkload(api, namespace);
    const command = start('undo', 'pod/web', '--yes');
    await patiently(() => expect(command.output()).toContain('it goes on once these are gone: pod web'));
    await command.stop('SIGINT');
    expect(await run('cleanup', first, '--force', '--yes')).toEqual(result(1, /its claim is being moved/));
    expect(await run('undo', 'data', '--abort')).toEqual(result(0, /is back on its old volume/));
    expect([await state('data'), (await volume(first)).spec!.claimRef!.name]).toEqual([
      ['fast:newer'],
      'parked:data',
    ]);
  });
});

describe('cleanup', () => {
  test.concurrent(
    'erases what moves have retained once it is confirmed and old enough, and the report shows it',
    async () => {
      const { namespace, run, json, state, first, second } = await moved();
      await run('migrate', 'data', '--to-class=fastest', '--yes');
      const folder = folderOf(await volume(first));
      expect(JSON.stringify(await json('report', '--usage-source=none'))).toContain(
        `moved to volume ${second}`,
      );
      expect(await run('cleanup')).toEqual(
        result(2, new RegExp(`${first} +${namespace}/data +1Gi +\\d+[sm] +Delete`)),
      );
      expect((await json('cleanup', '--older-than=7d', '--yes')).volumes).toMatchObject([
        { outcome: 'Recent' },
        { outcome: 'Recent' },
      ]);
      expect(existsSync(folder)).toBe(true);

      expect(await run('cleanup', '--yes')).toEqual(result(0, /Deleted 2 volumes \(3Gi\)/));
      expect([existsSync(folder), await volume(first), await volume(second), await state('data')]).toEqual([
        false,
        undefined,
        undefined,
        ['fastest:newer'],
      ]);
      expect(await run('undo', 'data', '--yes')).toEqual(
        result(1, /the volume that it came from is deleted/),
      );
    },
  );

  test.concurrent('keeps the only copy, unless it is named and forced', async () => {
    const { run, claim, first, second } = await moved();
    await api.delete(PersistentVolumeClaim, await claim('data'));
    await patiently(async () => !(await volume(second)));
    expect(await run('cleanup', '--yes')).toEqual(result(1, /Refused: its successor \S+ is gone/));
    expect(await run('cleanup', '--force', '--yes')).toEqual(result(2, /only with the name/));
    expect((await volume(first)).spec!.persistentVolumeReclaimPolicy).toBe('Retain');
    expect(await run('cleanup', `pv/${first}`, '--force', '--yes')).toEqual(result(0, /Deleted 1 volume/));
  });

  test.concurrent('keeps a volume that has snapshots, or may have, unless it is forced', async () => {
    const { namespace, run, first } = await moved({ storageClassName: 'csi' });
    const { driver, volumeHandle } = (await volume(first)).spec.csi;
    const snapshot = (name: string, more = {}) =>
      api.create(VolumeSnapshotContent, {
        metadata: { name },
        spec: { driver, source: { volumeHandle }, volumeSnapshotRef: { namespace, name }, ...more },
      });
    const unhindered = result(0, /\d[sm] +Delete\n/);
    const blind = `--as=${namespace}`;
    await cluster.kubectl('create', 'clusterrole', namespace, '--verb=list,patch', '--resource=pv,pvc');
    await cluster.kubectl(
      'create',
      'clusterrolebinding',
      namespace,
      `--clusterrole=${namespace}`,
      `--user=${namespace}`,
    );
    await patiently(() => cluster.kubectl('auth', 'can-i', 'list', 'pvc', blind));
    expect(await run('cleanup', '--dry-run', blind)).toEqual(unhindered);

    await cluster.install(VolumeSnapshotContent);
    await snapshot('of-another-volume', { source: { volumeHandle: 'other' } });
    await snapshot('of-another-driver', { driver: 'example.org/other' });
    expect(await run('cleanup', '--dry-run')).toEqual(unhindered);

    expect(await run('cleanup', '--yes', blind)).toEqual(result(1, /may not list volumesnapshotcontents/));

    await snapshot('monday');
    expect(await run('cleanup', '--yes')).toEqual(
      result(1, new RegExp(`Refused: its storage may delete its snapshots with it: ${namespace}/monday\\.`)),
    );
    expect(await run('cleanup', first, '--force', '--yes')).toEqual(
      result(0, /Delete, though its storage may delete its snapshots[^]*Deleted 1 volume/),
    );
  });
});

describe('homes migrate', () => {
  const { createPool, parkedHome, ask, served, told, edit, remove, receiptOf, volumesOf } = actorsOn(api);
  const start = (...args: string[]) =>
    cluster.spawn([process.execPath, BIN, `--kubeconfig=${cluster.kubeconfig}`, ...args]);
  const ended = async (command) => ({ status: await command.exited, output: command.output() });
  const ledgerOn = async (name: string) => join(folderOf(await volume(name)), 'ledger');

  test.concurrent(
    'moves a parked home, and a user who returns meanwhile waits and gets their files',
    async () => {
      const { namespace } = await shop();
      const owner = { pool: 'students', user: 'Étudiant 1' };
      await createPool(owner.pool, { onVolumeLost: 'StartEmpty' });
      const old = await parkedHome(namespace, owner);
      await writeFile(await ledgerOn(old), 'thesis');
      const notes = { 'stowage.dev/last-used': '2026-01-01T00:00:00Z', 'stowage.dev/wanted-size': '1Gi' };
      await edit(PersistentVolume, { name: old }, { metadata: { annotations: notes } });

      const command = start('homes', 'migrate', owner.pool, '--to-class=slow', '--yes');
      await patiently(() => expect(command.output()).toContain('Copying and verifying, in pod kube-system/'));
      const request = await ask(namespace, owner);
      await told(request, 'Migrating', 'is being moved');
      expect(await api.list(PersistentVolumeClaim, { namespace })).toEqual([]);
      await finishCopy(api, await volume(old));
      expect(await ended(command)).toEqual(
        result(0, /Étudiant 1 +1Gi +- +Move, offline[^]*New users get the default class[^]*1 home moved\./),
      );

      const now = await served(request);
      expect([
        (await volume(now)).spec!.storageClassName,
        await readFile(await ledgerOn(now), 'utf8'),
      ]).toEqual(['slow', 'thesis']);
      expect([await volumesOf(owner), (await receiptOf(owner)).spec]).toEqual([
        [now],
        { ...owner, volumeName: now, formerVolumeNames: [old] },
      ]);
      expect((await volume(now)).metadata.annotations).toMatchObject(notes);

      await remove(UserVolumeRequest, request);
      await patiently(async () => (await volume(now)).status!.phase === 'Released');
      expect(await ended(start('homes', 'rename', owner.pool, owner.user, 'new', '--yes'))).toEqual(
        result(0, /"new"/),
      );
      expect(await ended(start('homes', 'adopt', owner.pool, owner.user, '--volume', old))).toEqual(
        result(1, /has the files of user "new"/),
      );
      expect(await ended(start('cleanup', old, '--dry-run'))).toEqual(
        result(0, /home of Étudiant 1 +1Gi +\w+ +Delete/),
      );
      expect(await ended(start('homes', 'purge', owner.pool, 'new', '--yes'))).toEqual(
        result(0, new RegExp(`cleanup ${old} --force`)),
      );
    },
  );

  test.concurrent(
    'names a home that is in use, and with --evict ends its pod and serves the new volume',
    async () => {
      const { namespace } = await shop();
      const owner = { pool: 'staff', user: 'teacher' };
      await createPool(owner.pool);
      const request = await ask(namespace, owner);
      const old = await served(request);
      await writeFile(await ledgerOn(old), 'marks');
      const pod = await api.create(Pod, {
        metadata: { namespace, name: 'notebook', labels: { [STOPS]: 'true' } },
        spec: {
          nodeName: 'node-a',
          containers: [{ name: 'shell', image: 'shell' }],
          volumes: [{ name: 'home', persistentVolumeClaim: { claimName: request.name } }],
        },
      });
      await api.setStatus(Pod, pod, running('shell', true));
      const move = ['homes', 'migrate', owner.pool, owner.user, '--to-class=fast', '--yes'];
      expect(await ended(start(...move))).toEqual(
        result(1, /Refused: it is in use by UserVolumeRequest home, Pod notebook. Pass --evict/),
      );
      expect(await ended(start('migrate', 'home', '-n', namespace, '--to-class=fast', '--yes'))).toEqual(
        result(1, /homes migrate/),
      );

      expect(await ended(start(...move, '--evict'))).toEqual(
        result(0, /Move, live[^]*Evicted pod notebook[^]*1 home moved/),
      );
      const now = await patiently(async () => ((await served(request)) === old ? false : served(request)));
      expect([await volumesOf(owner), await readFile(await ledgerOn(now), 'utf8')]).toEqual([[now], 'marks']);
      expect(await ended(start(...move))).toEqual(result(0, /In place/));
    },
  );

  test.concurrent(
    'takes the claim from a user who leaves while a move of their home stands still',
    async () => {
      const { namespace, claim } = await shop();
      const owner = { pool: 'guests', user: 'guest' };
      await createPool(owner.pool);
      const request = await ask(namespace, owner);
      const old = await served(request);
      const command = start('homes', 'migrate', owner.pool, '--to-class=slow', '--evict', '--yes');
      await halfCopied(api, await claim(request.name));
      await command.stop('SIGKILL');
      expect(await served(request)).toBe(old);
      await remove(UserVolumeRequest, request);
      await patiently(
        async () =>
          !(await claim(request.name))?.metadata ||
          'deletionTimestamp' in (await claim(request.name)).metadata,
      );
      expect(await ended(start('homes', 'migrate', owner.pool, '--abort'))).toEqual(
        result(0, /1 taken back/),
      );
      expect(await served(await ask(namespace, owner))).toBe(old);
    },
  );
});
