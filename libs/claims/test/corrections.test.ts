// What a user asks for by mistake, and then corrects.
import { afterAll, describe, expect, test } from '@jest/globals';
import { PersistentVolume, PersistentVolumeClaim, StorageClass } from '@stowage/reconcile';
import { eventually, LOCAL_PROVISIONER, startCluster } from '@stowage/testing';
import { App, data, operator } from './app.ts';
import { claimSpec, MIGRATE, provideStorage, RECREATE, Site } from './site.ts';

const cluster = await startCluster({ crds: [App] });
afterAll(() => cluster.stop());
const { api } = cluster;
await provideStorage(cluster);
await cluster.run(operator());

const it = (name: string, body: (site: Site) => Promise<void>) =>
  test.concurrent(name, async () => body(new Site(api, await cluster.namespace())));

const createClass = (name: string, more = {}) =>
  api.create(StorageClass, {
    metadata: { name },
    provisioner: LOCAL_PROVISIONER,
    allowVolumeExpansion: true,
    ...more,
  });
await createClass('small', { parameters: { maxSize: '1Ti' } });
await createClass('csi', { parameters: { csi: 'true' } });
await createClass('lazy', { volumeBindingMode: 'WaitForFirstConsumer' });
await createClass('silent', { provisioner: 'example.org/silent' });
await cluster.apply(
  Object.entries({ gold: { iops: '100' }, warp: { infeasible: 'iops is at most 16000' } }).map(
    ([name, parameters]) => ({
      apiVersion: 'storage.k8s.io/v1',
      kind: 'VolumeAttributesClass',
      metadata: { name },
      driverName: 'local.stowage.dev',
      parameters,
    }),
  ),
);

/** Waits until the only claim has this state, and a message that matches. */
const says = (site: Site, state: string, message: RegExp) =>
  eventually(async () => {
    const report = await site.reports({ data: state });
    expect(report.claims[0]!.message).toMatch(message);
    return report;
  });

const provisionerIsAsked = (site: Site) =>
  eventually(async () => {
    const claim = (await site.claim('data'))!;
    return 'volume.kubernetes.io/storage-provisioner' in claim.metadata.annotations! && claim;
  });

describe('a size that the storage refuses for good', () => {
  const small = (size: string) => [data(size, { storageClassName: 'small' })];

  async function askForTooMuch(site: Site) {
    await site.ask(small('10Gi'));
    const claim = await site.bound('data');
    await site.ask(small('20Ti'));
    await site.bound(
      'data',
      ({ status }) => status!.allocatedResourceStatuses?.['storage'] === 'ControllerResizeInfeasible',
    );
    return claim;
  }

  it("stalls the App, with the driver's reason", async (site) => {
    await askForTooMuch(site);
    await says(site, 'Infeasible', /cannot grow to 20Ti: .*more than the maxSize, 1Ti$/);
  });

  it('stalls it too if the node refuses, though Kubernetes goes on trying', async (site) => {
    await createClass('on-node', { parameters: { expansion: 'node', maxNodeSize: '5Gi' } });
    await site.ask([data('1Gi', { storageClassName: 'on-node' })]);
    await site.bound('data');
    await site.startPod('app', 'data');
    await site.ask([data('6Gi', { storageClassName: 'on-node' })]);
    await site.bound(
      'data',
      ({ status }) =>
        status!.allocatedResourceStatuses?.['storage'] === 'NodeResizePending' &&
        status!.conditions!.some(({ type }) => type === 'NodeResizeError'),
    );
    // A new generation, so that the status is from after that.
    await site.ask([data('6144Mi', { storageClassName: 'on-node' })]);
    await says(site, 'Infeasible', /more than the maxNodeSize/);
  });

  it('comes down with the entry', async (site) => {
    const claim = await askForTooMuch(site);
    await site.ask(small('20Gi'));
    expect((await site.reports({ data: 'Bound' })).claims[0]).toMatchObject({ capacity: '20Gi' });
    expect((await site.claim('data'))!.spec!.resources!.requests).toEqual({ storage: '20Gi' });
    await site.expectIntact(claim);
  });

  it('cannot come down to the capacity, and the status says so', async (site) => {
    await askForTooMuch(site);
    await site.ask(small('10Gi'));
    await says(site, 'Bound', /still asks for 20Ti.*a little more than 10Gi$/);
  });

  test('cannot come down on an older server, and the status says why', async () => {
    const old = await startCluster({
      crds: [App],
      controllerManager: false,
      flags: { 'kube-apiserver': { 'emulated-version': '1.31' } },
    });
    try {
      await old.run(operator());
      const metadata = { name: 'small' };
      await old.api.create(StorageClass, { metadata, provisioner: 'a.b/c', allowVolumeExpansion: true });
      const site = new Site(old.api, 'default');
      await site.ask(small('20Ti'));
      const claim = await site.editClaim('data', { spec: { volumeName: 'disk' } });
      await old.api.setStatus(PersistentVolumeClaim, claim, {
        phase: 'Bound',
        capacity: { storage: '10Gi' },
        allocatedResources: { storage: '20Ti' },
        allocatedResourceStatuses: { storage: 'ControllerResizeInfeasible' },
      });
      await site.ask(small('20Gi'));
      await says(site, 'Growing', /growing to 20Ti. Its request cannot come down to 20Gi.*Kubernetes 1.34/);
    } finally {
      await old.stop();
    }
  });
});

describe('a claim that never had a volume', () => {
  for (const [name, policy] of Object.entries({ Report: {}, Migrate: MIGRATE }))
    it(`follows the correction of its class under ${name}`, async (site) => {
      await site.ask([data('1Gi', { storageClassName: 'dsik' })], policy);
      await says(site, 'Pending', /there is no StorageClass dsik$/);
      await site.ask([data('1Gi', { storageClassName: 'fast' })], policy);
      await site.reports({ data: 'Bound' });
      expect((await site.claim('data'))!.spec!.storageClassName).toBe('fast');
    });

  for (const [kind, apiGroup] of [['VolumeSnapshot', 'snapshot.storage.k8s.io'], ['PersistentVolumeClaim']])
    it(`names a ${kind} that is gone, and follows its removal from the entry`, async (site) => {
      await site.ask([data('1Gi', { dataSource: { apiGroup, kind, name: 'monday' } })]);
      await provisionerIsAsked(site);
      await says(site, 'Pending', new RegExp(`there is no ${kind} monday$`));
      await site.ask([data()]);
      expect((await site.bound('data')).spec!.dataSource).toBeUndefined();
    });

  it('follows a smaller size while it waits for its first pod', async (site) => {
    await site.ask([data('20Ti', { storageClassName: 'lazy' })]);
    await says(site, 'Pending', /waits for its first pod$/);
    await site.startPod('web', 'data', { scheduled: false });
    await site.ask([data('20Gi', { storageClassName: 'lazy' })]);
    await eventually(async () =>
      expect((await site.claim('data'))!.spec!.resources!.requests).toEqual({ storage: '20Gi' }),
    );
  });

  it('stays while its provisioner may be at work, and no move is advised', async (site) => {
    await site.ask([data('1Gi', { storageClassName: 'silent' })]);
    const claim = await provisionerIsAsked(site);
    await site.ask([data('1Gi', { storageClassName: 'fast' })]);
    await says(site, 'Pending', /a volume may be on its way.*delete it$/);
    await site.expectIntact(claim);
  });

  it('stays while a volume is reserved for it', async (site) => {
    await site.ask([data('2Gi', { storageClassName: 'dsik' })]);
    await site.reports({ data: 'Pending' });
    const claim = (await site.claim('data'))!;
    // Too small to be bound, so the reservation lasts.
    await api.create(PersistentVolume, {
      metadata: { name: site.ref.namespace },
      spec: {
        accessModes: ['ReadWriteOnce'],
        capacity: { storage: '1Gi' },
        hostPath: { path: cluster.folder },
        claimRef: { namespace: site.ref.namespace, name: 'data' },
      },
    });
    await site.ask([data('2Gi', { storageClassName: 'fast' })]);
    await says(site, 'Pending', /a volume may be on its way/);
    await site.expectIntact(claim);
  });
});

it('a restored claim that waits for its volume is not re-created', async (site) => {
  const annotations = { 'stowage.dev/owner': `App.example.org/${site.ref.namespace}/archive` };
  const claim = await api.create(PersistentVolumeClaim, {
    metadata: { ...site.ref, name: 'data', annotations },
    spec: claimSpec('1Gi', { volumeName: 'not-back-yet' }),
  });
  await site.ask([data('1Gi', { storageClassName: 'fast' })], RECREATE);
  await says(site, 'Pending', /there is no PersistentVolume not-back-yet/);
  await site.expectIntact(claim);
});

it('a claim that is being restored from a snapshot is not replaced, though its entry has changed since it was made', async (site) => {
  await site.ask([data('1Gi', { storageClassName: 'lazy' })]);
  await site.reports({ data: 'Pending' });
  const { metadata, spec } = (await site.claim('data'))!;
  await site.remove();
  await site.deleteClaim('data');

  const dataSource = { apiGroup: 'snapshot.storage.k8s.io', kind: 'VolumeSnapshot', name: 'backup' };
  const manifest = {
    metadata: { ...site.ref, name: 'data', annotations: metadata.annotations },
    spec: { ...spec, dataSource },
  };
  const claim = await eventually(() => api.create(PersistentVolumeClaim, manifest));
  await site.ask([data('2Gi', { storageClassName: 'lazy' })]);
  await site.reports({ data: 'Pending' });
  await site.expectIntact(claim);
});

it('a bound claim names the class that is missing, its own or the wanted one', async (site) => {
  const doomed = await createClass('doomed');
  await site.ask([data('1Gi', { storageClassName: 'doomed' })]);
  await site.bound('data');
  await site.ask([data('1Gi', { storageClassName: 'dsik' })]);
  await says(site, 'ImmutableChange', /There is no StorageClass dsik, which spec.claims\S+ names$/);
  await api.delete(StorageClass, doomed);
  await site.ask([data('2Gi')]);
  await says(site, 'ImmutableChange', /its StorageClass doomed does not exist/);
});

describe('a class of attributes', () => {
  const withAttributes = (volumeAttributesClassName?: string) => [
    data('1Gi', { storageClassName: 'csi', volumeAttributesClassName }),
  ];

  it("that is infeasible stalls the App with the driver's reason, until the entry changes", async (site) => {
    await site.ask(withAttributes());
    await site.bound('data');
    await site.ask(withAttributes('warp'));
    const { status } = await says(site, 'Infeasible', /VolumeAttributesClass warp: iops is at most 16000$/);
    expect(status).toBe('False');

    await site.ask(withAttributes());
    await site.reports({ data: 'Bound' });
    expect((await site.claim('data'))!.spec!.volumeAttributesClassName).toBeUndefined();
  });

  it('that does not exist is named, and the claim is ready only once it has the corrected one', async (site) => {
    await site.ask(withAttributes());
    await site.bound('data');
    await site.ask(withAttributes('glod'));
    await says(site, 'Modifying', /VolumeAttributesClass glod, which does not exist$/);
    await site.ask(withAttributes('gold'));
    await site.reports({ data: 'Bound' });
    expect((await site.claim('data'))!.status!.currentVolumeAttributesClassName).toBe('gold');
  });

  it('that does not exist is corrected on a claim that it keeps unbound', async (site) => {
    await site.ask(withAttributes('glod'));
    await provisionerIsAsked(site);
    await says(site, 'Pending', /there is no VolumeAttributesClass glod$/);
    await site.ask(withAttributes('gold'));
    await site.reports({ data: 'Bound' });
  });
});
