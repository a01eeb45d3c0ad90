import { afterAll, beforeAll, expect, test } from '@jest/globals';
import {
  CustomResourceDefinition,
  Deployment,
  PersistentVolume,
  Pod,
  StorageClass,
} from '@stowage/reconcile';
import { eventually, LOCAL_PROVISIONER } from '@stowage/testing';
import { MIGRATE } from '../libs/claims/test/site.ts';
import { data, Site } from '../packages/nuxeo-pvc/test/fixtures.ts';
import { BUSYBOX } from '../tools/src/cluster/real-cluster.ts';
import { HELM_4 } from '../tools/src/toolsets.ts';
import { mounting, PATIENCE, plant, survey, volumes } from './nuxeo-pvc-files.ts';
import { api, cluster, errorsLoggedIn, kubectl } from './support.ts';

const HOME = 'moves-controller';
const SITES = ['moves-class', 'moves-full'];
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
  'files survive growth and a move, and a Deployment scaled up in mid-move starts on the new volume',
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

    const metadata = { labels: { app: 'web' } };
    const containers = [mounting(BUSYBOX, 'web', 'sleep', '3600')];
    await api.create(Deployment, {
      metadata: { namespace, name: 'web' },
      spec: {
        replicas: 0,
        selector: { matchLabels: metadata.labels },
        template: { metadata, spec: { containers, volumes, terminationGracePeriodSeconds: 0 } },
      },
    });
    // Until this class gets a provisioner, the move stands still with the claim locked.
    await site.ask([data('400Mi', { storageClassName: 'moves-late' })], MIGRATE);
    await site.until(async () => (await site.claim('data'))!.status!.phase === 'Lost');
    await kubectl('scale', '-n', namespace, 'deployment/web', '--replicas=1');
    await site.until(async () => {
      const [pod] = await api.list(Pod, { namespace });
      expect(pod!.status!.conditions).toMatchObject([{ type: 'PodScheduled', status: 'False' }]);
    });
    await kubectl('delete', 'storageclass', 'moves-late');
    await addClass('moves-late', LOCAL_PROVISIONER);

    await kubectl('rollout', 'status', '-n', namespace, 'deployment/web', '--timeout=3m');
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
    await kubectl('exec', '-n', namespace, 'deployment/web', '--', 'touch', '/data/from-web');
    expect(await survey(namespace)).toContain('from-web');
    expect(await errorsLoggedIn(HOME)).toEqual([]);
  },
);

// On kind a volume is a plain folder, which is never full.
const withRealSizes = process.env['STOWAGE_ENTER'] ? test.concurrent : test.skip;

withRealSizes('a move that cannot fit rolls back whole', async () => {
  const namespace = 'moves-full';
  const site = siteIn(namespace);
  await site.ask([data('1Gi')], MIGRATE);
  const old = await site.bound('data');
  const tree = await plant(namespace, 'dd if=/dev/zero of=large bs=1M count=300 2>/dev/null');
  await site.ask([data('300Mi', { storageClassName: 'moves-fast' })], MIGRATE);
  expect((await site.reports({ data: 'MigrationFailed' })).message).toContain('No space left on device');
  expect((await site.bound('data')).spec).toEqual(old.spec);
  expect(await survey(namespace)).toBe(tree);
  await site.until(async () =>
    (await volumesFor(HOME)).every(({ spec }) => spec!.storageClassName !== 'moves-fast'),
  );
});
