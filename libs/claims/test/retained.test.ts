import { afterAll, expect, test } from '@jest/globals';
import { Job, PersistentVolume, PersistentVolumeClaim, StorageClass } from '@stowage/reconcile';
import { eventually, LOCAL_PROVISIONER, restore, startCluster } from '@stowage/testing';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { App, controllersFor, data } from './app.ts';
import { startKubelet, withData, WITHOUT_JOB_CONTROLLER } from './kubelet.ts';
import { claimSpec, DELETE, MIGRATE, provideStorage, RECREATE, Site } from './site.ts';

const cluster = await startCluster({ crds: [App], ...WITHOUT_JOB_CONTROLLER });
afterAll(() => cluster.stop());
const { api } = cluster;
await provideStorage(cluster);
await startKubelet(cluster);
await api.create(StorageClass, {
  metadata: { name: 'named' },
  provisioner: LOCAL_PROVISIONER,
  parameters: { folder: '${pvc.namespace}/${pvc.name}' },
});

/** Each test has a namespace and a controller of its own, which may leave two volumes behind. */
const it = (name: string, body: (site: Site, controller: { stop; start }) => Promise<void>) =>
  test.concurrent(name, async () => {
    const namespace = await cluster.namespace();
    const run = () =>
      cluster.run({
        name: namespace,
        controllers: controllersFor({ namespace }, 2),
        namespaces: [namespace],
      });
    let manager = await run();
    const controller = { stop: () => manager.stop(), start: async () => (manager = await run()) };
    await body(new Site(api, namespace), controller).finally(controller.stop);
  });

const into = (storageClassName: string, size = '1Gi') => [data(size, { storageClassName })];

/** Asks for the class, and waits for a claim in it. */
async function changeTo(site: Site, storageClassName: string, policy: Record<string, string> = RECREATE) {
  await site.ask(into(storageClassName), policy);
  await site.reports({ data: 'Bound' });
  return site.bound('data', ({ spec }) => spec!.storageClassName === storageClassName);
}

const volumeIs = (site: Site, claim: PersistentVolumeClaim, fields: Record<string, unknown>) =>
  eventually(async () => expect(await site.volumeOf(claim)).toMatchObject(fields));

async function withLedger(site: Site) {
  const old = await changeTo(site, 'named');
  const ledger = join((await site.volumeOf(old))!.spec!.hostPath!.path, 'ledger');
  await writeFile(ledger, 'paid');
  return { old, ledger };
}

const RETAINED = { spec: { persistentVolumeReclaimPolicy: 'Retain' }, status: { phase: 'Released' } };

it("a new claim in its retained predecessor's folder is reported, and its deletion erases nothing", async (site) => {
  const { old, ledger } = await withLedger(site);
  await site.ask(into('named', '2Gi'), RECREATE);
  const claim = await site.bound('data', ({ metadata }) => metadata.uid !== old.metadata.uid);
  const { message } = await site.reports({ data: 'SharedStorage' });
  expect(message).toContain(`has the files of the retained volume ${old.spec!.volumeName}`);
  expect(await site.events('Created', 2)).toContain(`Normal: Created claim data (UID ${claim.metadata.uid})`);

  await site.ask([], DELETE);
  await volumeIs(site, claim, RETAINED);
  expect(await readFile(ledger, 'utf8')).toBe('paid');
});

it('such a claim is ready once the retained volume is deleted as the message says', async (site) => {
  const { ledger } = await withLedger(site);
  await site.ask(into('named', '2Gi'), RECREATE);
  const { message } = await site.reports({ data: 'SharedStorage' });
  await cluster.kubectl(.../kubectl (delete pv \S+)/.exec(message)![1]!.split(' '));
  await site.reports({ data: 'Bound' });
  expect(await readFile(ledger, 'utf8')).toBe('paid');
});

it('nor is anything erased if it is bound and deleted with its App while nothing runs', async (site, controller) => {
  const storageClassName = site.ref.namespace;
  await api.create(StorageClass, {
    metadata: { name: storageClassName },
    provisioner: LOCAL_PROVISIONER,
    parameters: { folder: '${pvc.namespace}/${pvc.name}' },
    volumeBindingMode: 'WaitForFirstConsumer',
  });
  const { ledger } = await withLedger(site);
  await site.ask(into(storageClassName), RECREATE);
  await site.reports({ data: 'Pending' });
  await controller.stop();

  await site.editClaim('data', { metadata: { annotations: { 'volume.kubernetes.io/selected-node': 'a' } } });
  const claim = await site.bound('data');
  await site.remove();
  await site.deleteClaim('data');
  await controller.start();
  await volumeIs(site, claim, RETAINED);
  expect(await readFile(ledger, 'utf8')).toBe('paid');
});

it('a new claim in a folder of its own keeps its policy, and no finalizer of ours', async (site) => {
  await changeTo(site, 'named');
  const claim = await changeTo(site, 'fast');
  expect(claim.metadata.finalizers).toEqual(['kubernetes.io/pvc-protection']);
  expect((await site.volumeOf(claim))!.spec!.persistentVolumeReclaimPolicy).toBe('Delete');
});

it('an entry that names a retained volume gets it back', async (site) => {
  const { volumeName } = (await changeTo(site, 'local')).spec!;
  await changeTo(site, 'fast');
  await site.ask([data('1Gi', { storageClassName: 'local', volumeName })], RECREATE);
  await site.bound('data', ({ spec }) => spec!.volumeName === volumeName);
});

it('Recreate stops at the limit of retained volumes, until one is deleted', async (site) => {
  const first = await changeTo(site, 'local');
  await changeTo(site, 'fast');
  const claim = await changeTo(site, 'local');
  await site.ask(into('fast'), RECREATE);
  expect((await site.reports({ data: 'ImmutableChange' })).message).toMatch(
    /2 retained volumes, and the limit is 2/,
  );
  await site.expectIntact(claim);

  await cluster.kubectl(
    'patch',
    'pv',
    first.spec!.volumeName!,
    '-p',
    '{"spec":{"persistentVolumeReclaimPolicy":"Delete"}}',
  );
  await site.bound('data', ({ spec }) => spec!.storageClassName === 'fast');
});

it('at the limit, deleting the claim by hand retains no more', async (site) => {
  await changeTo(site, 'local');
  await changeTo(site, 'fast');
  const claim = await changeTo(site, 'local');
  const stopPod = await site.startPod('web', 'data');
  await site.ask(into('fast'), RECREATE);
  await site.deleteClaim('data');
  await site.reports({ data: 'Terminating' });
  await stopPod();
  await eventually(async () => !(await site.volumeOf(claim)));
});

it("Migrate stops at the same limit, which counts all of a namespace's Apps", async (site) => {
  await changeTo(site, 'local');
  await withData(api, { ...site.ref, name: 'data' });
  await changeTo(site, 'fast', MIGRATE);
  await changeTo(site, 'local');

  const other = new Site(api, site.ref.namespace, 'other');
  const entry = (storageClassName: string) => [data('1Gi', { storageClassName }, { name: 'more' })];
  await other.ask(entry('local'), MIGRATE);
  await other.reports({ more: 'Bound' });
  await other.ask(entry('fast'), MIGRATE);
  expect((await other.reports({ more: 'MigrationRefused' })).message).toContain('the limit is 2');
  expect(await api.list(Job, { namespace: site.ref.namespace })).toEqual([]);
});

it('volumes that the first release retained, once restored, never go to a new claim', async (site, controller) => {
  await controller.stop();
  const { namespace } = site.ref;
  const marks = [{ 'stowage.dev/retained-by': 'Recreate' }, { 'stowage.dev/migrated-from': 'true' }];
  for (const [i, labels] of marks.entries()) {
    await api.create(PersistentVolume, {
      metadata: { name: `${namespace}-${i}`, labels },
      spec: {
        accessModes: claimSpec().accessModes,
        capacity: { storage: '1Gi' },
        storageClassName: 'local',
        hostPath: { path: join(cluster.folder, namespace) },
        persistentVolumeReclaimPolicy: 'Retain',
        claimRef: { namespace, name: 'data', uid: 'of-a-claim-that-is-gone' },
      },
    });
  }
  await restore(cluster, {
    order: [PersistentVolume],
    only: ({ metadata }) => metadata.name.startsWith(`${namespace}-`),
  });
  await controller.start();
  const { metadata, spec } = await changeTo(site, 'local');
  expect(spec!.volumeName).toBe(`pvc-${metadata.uid}`);
});
