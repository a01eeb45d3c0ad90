import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { CustomResourceDefinition, PersistentVolume, StorageClass } from '@stowage/reconcile';
import { eventually, LOCAL_PROVISIONER } from '@stowage/testing';
import { MIGRATE } from '../libs/claims/test/site.ts';
import { data, Site } from '../packages/nuxeo-pvc/test/fixtures.ts';
import { HELM_4 } from '../tools/src/toolsets.ts';
import { copiersIn } from './copiers.ts';
import { PATIENCE, plant, survey } from './nuxeo-pvc-files.ts';
import { api, cluster, errorsLoggedIn, isPrivateCluster, kubectl } from './support.ts';
import { writerIn } from './writer.ts';

const HOME = 'moves-controller';
const SITES = ['moves-class', 'moves-full', 'moves-live'];
const CLASSES = {
  'moves-fast': LOCAL_PROVISIONER,
  'moves-late': 'example.org/none',
};
const helm = await cluster.helm(HELM_4);

const addClass = (name: string, provisioner: string) =>
  api.create(StorageClass, { metadata: { name }, provisioner, volumeBindingMode: 'WaitForFirstConsumer' });

function siteIn(namespace: string) {
  const site = new Site(api, namespace);
  site.until = (check) => eventually(check, PATIENCE);
  return site;
}

const volumesFor = async (...namespaces: string[]) =>
  (await api.list(PersistentVolume)).filter(({ spec }) =>
    namespaces.includes(spec!.claimRef?.namespace ?? ''),
  );

beforeAll(async () => {
  for (const namespace of [HOME, ...SITES]) await kubectl('create', 'namespace', namespace);
  await kubectl('label', 'namespace', HOME, 'pod-security.kubernetes.io/enforce=baseline');
  for (const [name, provisioner] of Object.entries(CLASSES)) await addClass(name, provisioner);
  const hasCrd = (await api.get(CustomResourceDefinition, { name: 'nuxeos.appzygy.net' })) !== undefined;
  const values = [`crds.enabled=${!hasCrd}`, 'crds.keep=false', `watchNamespaces={${SITES.join()}}`];
  await helm('dependency', 'build', 'charts/nuxeo-pvc');
  await helm(
    'install',
    'moves',
    'charts/nuxeo-pvc',
    '-n',
    HOME,
    '--wait',
    ...values.map((value) => `--set=${value}`),
  );
});

afterAll(async () => {
  await helm('uninstall', 'moves', '-n', HOME);
  await kubectl('delete', 'storageclass', ...Object.keys(CLASSES));
  await kubectl('delete', 'namespace', HOME, ...SITES, '--timeout=2m');
  // As the README says to delete an old volume.
  for (const { metadata } of await volumesFor(HOME, ...SITES))
    await kubectl('patch', 'pv', metadata.name, '-p', '{"spec":{"persistentVolumeReclaimPolicy":"Delete"}}');
  await eventually(async () => expect(await volumesFor(HOME, ...SITES)).toEqual([]));
});

test.concurrent(
  'files survive growth and a move, and the claim is not locked while its new class has no provisioner',
  async () => {
    const namespace = 'moves-class';
    const site = siteIn(namespace);
    await site.ask([data('300Mi')], MIGRATE);
    const old = await site.bound('data');
    const tree = await plant(namespace);
    expect(tree).toMatch(
      /user.colour=blue[^]*user:1234:r--[^]*tool regular file 1000:2000 4755[^]*holes are holes/,
    );
    await site.ask([data('400Mi')], MIGRATE);
    expect((await site.reports({ data: 'Bound' })).claims[0]).toMatchObject({
      capacity: '400Mi',
      volumeName: old.spec!.volumeName,
    });
    expect(await survey(namespace)).toBe(tree);

    await site.ask([data('400Mi', { storageClassName: 'moves-late' })], MIGRATE);
    await site.until(() => copiersIn(namespace).pod('receiver'));
    await site.expectIntact(old);
    await kubectl('delete', 'storageclass', 'moves-late');
    await addClass('moves-late', LOCAL_PROVISIONER);

    await site.bound('data', ({ spec }) => spec!.storageClassName === 'moves-late');
    await site.reports({ data: 'Bound' });
    expect(await survey(namespace)).toBe(tree);
    const claim = await site.bound('data');
    expect((await site.volumeOf(claim))!.spec).toMatchObject({
      storageClassName: 'moves-late',
      persistentVolumeReclaimPolicy: 'Delete',
    });
    expect(await site.volumeOf(old)).toMatchObject({
      metadata: { labels: { 'stowage.dev/migrated-from': 'true' } },
      status: { phase: 'Released' },
    });
    expect(await errorsLoggedIn(HOME)).toEqual([]);
  },
);

test.concurrent(
  'a claim in use is copied ahead, and its pod is evicted only once the Nuxeo allows it',
  async () => {
    const namespace = 'moves-live';
    const site = siteIn(namespace);
    await site.ask([data('300Mi')], MIGRATE);
    const old = await site.bound('data');
    const writer = writerIn(namespace);
    await writer.deploy();
    const { uid } = (await writer.pod()).metadata;

    const wanted = [data('300Mi', { storageClassName: 'moves-fast' })];
    await site.ask(wanted, MIGRATE);
    await site.until(copiersIn(namespace).isCaughtUp);
    await site.reports({ data: 'InUse' });
    await site.expectIntact(old);
    expect((await writer.pod()).metadata.uid).toBe(uid);

    await site.ask(wanted, { ...MIGRATE, 'stowage.dev/evict-for-moves': 'true' });
    await site.bound('data', ({ spec }) => spec!.storageClassName === 'moves-fast');
    await site.reports({ data: 'Bound' });
    await writer.expectWhole();
    expect(await errorsLoggedIn(HOME)).toEqual([]);
  },
);

// On kind a volume is a plain folder, which is never full.
const withRealSizes = isPrivateCluster ? test.concurrent : test.skip;

withRealSizes('a move that cannot fit rolls back whole', async () => {
  const namespace = 'moves-full';
  const site = siteIn(namespace);
  await site.ask([data('1Gi')], MIGRATE);
  const old = await site.bound('data');
  const tree = await plant(namespace, 'dd if=/dev/urandom of=large bs=1M count=300 2>/dev/null');
  await site.ask([data('300Mi', { storageClassName: 'moves-fast' })], MIGRATE);
  expect((await site.reports({ data: 'MigrationFailed' })).message).toMatch(/no space left on device/i);
  expect((await site.bound('data')).spec).toEqual(old.spec);
  expect(await survey(namespace)).toBe(tree);
  await site.until(async () =>
    (await volumesFor(namespace)).every(({ spec }) => spec!.storageClassName !== 'moves-fast'),
  );
});
