import { afterAll, describe, expect, test } from '@jest/globals';
import { DELETE, provideStorage, RECREATE } from '@stowage/claims/test/site.ts';
import { ConfigMap, StorageClass } from '@stowage/reconcile';
import { eventually, LOCAL_PROVISIONER, startCluster } from '@stowage/testing';
import { fileURLToPath } from 'node:url';
import { Nuxeo } from '../src/api.ts';
import { binaries, data, mounted, operator, Site } from './fixtures.ts';

const cluster = await startCluster({ crds: [Nuxeo] });
afterAll(() => cluster.stop());
const { api } = cluster;
await provideStorage(cluster);
await cluster.run(operator());

const UNWANTED = 'stowage.dev/unwanted';

/** Each test has a namespace of its own, so they run side by side. */
const it = (name: string, body: (site: Site) => Promise<void>) =>
  test.concurrent(name, async () => body(new Site(api, await cluster.namespace())));

const referenceTo = ({ apiVersion, kind, metadata: { name, uid } }, more = {}) => ({
  apiVersion,
  kind,
  name,
  uid,
  ...more,
});
const controlledBy = (owner) => ({
  ownerReferences: [referenceTo(owner, { controller: true, blockOwnerDeletion: true })],
});

describe('entries', () => {
  test.concurrent('the examples yield two claims, and a larger size grows the same claim', async () => {
    const site = new Site(api, 'nuxeo');
    const apply = (file) =>
      cluster.kubectl('apply', '-f', fileURLToPath(new URL(`../examples/${file}`, import.meta.url)));
    await apply('1-nuxeo.yaml');
    expect(await site.reports({ 'binaries-pvc': 'Bound', 'archive-data': 'Bound' })).toMatchObject({
      status: 'True',
    });
    const [template, before] = await site.claims();
    expect(template).toMatchObject({
      metadata: { labels: { backup: 'nightly' } },
      status: { capacity: { storage: '500Mi' } },
    });
    expect(before!.spec).toMatchObject({ accessModes: ['ReadWriteOnce'], storageClassName: 'local' });

    await apply('2-grow.yaml');
    const { claims } = await site.reports({ 'binaries-pvc': 'Bound', 'archive-data': 'Bound' });
    expect(claims[0]).toEqual({
      name: 'binaries-pvc',
      state: 'Bound',
      capacity: '5Gi',
      volumeName: before!.spec!.volumeName,
    });
    await site.expectIntact(before!);
  });

  it('the CRD keeps the fields that are not about claims, and refuses a misspelt one that is', async (site) => {
    const nodeSet = {
      name: 'web',
      env: [{ name: 'A', value: 'b' }],
      storage: [{ storageType: 'Data', volumeSource: { nfs: { path: '/' } } }],
    };
    const spec = { nuxeoImage: 'nuxeo:2025', access: { hostname: 'example.org' }, nodeSets: [nodeSet] };
    await api.create(Nuxeo, { metadata: site.ref, spec });
    await site.reports({});
    expect((await site.owner())!.spec).toEqual(spec);

    const patch = JSON.stringify({
      spec: { nodeSets: [{ storage: [data('1Gi', { storageClass: 'fast' })] }] },
    });
    const warned = cluster.kubectl(
      '-n',
      site.ref.namespace,
      'patch',
      'nuxeo',
      'archive',
      '--type=merge',
      '-p',
      patch,
      '--dry-run=server',
      '--warnings-as-errors',
    );
    await expect(warned).rejects.toThrow(/unknown field .*storageClass/);
  });

  it('a size of 10GB is reported with its path, and affects only its entry', async (site) => {
    await site.ask([data(), binaries('10GB')]);
    expect(await site.reports({ data: 'Bound', 'binaries-pvc': 'Invalid' })).toMatchObject({
      status: 'False',
      reason: 'Invalid',
      message: 'spec.nodeSets[0].storage[1].size is "10GB", which is not a quantity such as 10Gi or 500M',
    });
    expect(await site.claim('binaries-pvc')).toBeUndefined();

    const other = new Site(api, site.ref.namespace, 'other');
    await other.ask([{ storageType: 'Connect', size: 1_000_000 }]);
    await other.reports({ 'connect-pvc': 'Bound' });
    await site.remove();
  });

  it('a Nuxeo with more than 200 entries is refused whole, and keeps its claims', async (site) => {
    await site.ask(Array(200).fill(data()), DELETE);
    const claim = await site.bound('data');
    await site.ask(Array(201).fill(binaries()), DELETE);
    expect(await site.reports({})).toMatchObject({
      reason: 'TooManyEntries',
      message: expect.stringContaining('201'),
    });
    expect(await site.claims()).toHaveLength(1);
    await site.expectIntact(claim);
  });

  it('an invalid entry protects its claim from every policy', async (site) => {
    await site.ask([binaries(), data()], { ...DELETE, ...RECREATE });
    const claims = [await site.bound('binaries-pvc'), await site.bound('data')];
    await site.ask([binaries('0'), data()], { ...DELETE, ...RECREATE });
    await site.reports({ 'binaries-pvc': 'Invalid', data: 'Bound' });
    // With no name, the entry may mean any claim.
    await site.ask([binaries(), data('1Gi', {}, { name: undefined, generateName: 'data-' })], DELETE);
    const { message } = await site.reports({ 'binaries-pvc': 'Bound', '': 'Invalid', data: 'Retained' });
    expect(message).toBe('spec.nodeSets[0].storage[1].volumeClaimTemplate.metadata.name is required');
    for (const claim of claims) await site.expectIntact(claim);
    expect(await site.claims()).toHaveLength(2);
  });

  it("a template that the server refuses is reported in the server's words, and holds up no other", async (site) => {
    await site.ask([data('1Gi', { accessModes: ['Sometimes'] }), binaries()]);
    const { message } = await site.reports({ data: 'Refused', 'binaries-pvc': 'Bound' });
    expect(message).toMatch(/storage\[0\].volumeClaimTemplate.*Unsupported value: "Sometimes"/);
  });

  it('a claim that a quota refuses is tried again', async (site) => {
    const quota = ['-n', site.ref.namespace, 'quota', 'none'];
    await cluster.kubectl('create', ...quota, '--hard=persistentvolumeclaims=0');
    await eventually(
      async () => (await cluster.kubectl('get', ...quota, '-o=jsonpath={.status.used}')) !== '',
    );
    await site.ask([binaries()]);
    expect((await site.reports({ 'binaries-pvc': 'Error' })).message).toContain('quota');
    await cluster.kubectl('delete', ...quota);
    await site.reports({ 'binaries-pvc': 'Bound' });
  });

  it("only a template's name, labels, annotations and spec reach the claim", async (site) => {
    const annotations = {
      note: 'x',
      'stowage.dev/owner': 'someone',
      'stowage.dev/delete-when-unused': 'true',
    };
    await site.ask([
      data('1Gi', {}, { namespace: 'default', finalizers: ['example.org/hold'], annotations }),
    ]);
    const { metadata } = await site.bound('data');
    expect(metadata.finalizers).toEqual(['kubernetes.io/pvc-protection']);
    expect(metadata.annotations).toMatchObject({
      note: 'x',
      'stowage.dev/owner': `Nuxeo.appzygy.net/${site.ref.namespace}/archive`,
    });
    expect(metadata.annotations!['stowage.dev/delete-when-unused']).toBeUndefined();
  });

  it('node sets share a claim of the largest size, with a warning unless it is ReadWriteMany', async (site) => {
    const shared = data('1Gi', { accessModes: ['ReadWriteMany'] });
    await site.askFor([
      { name: 'web', replicas: 2, storage: [binaries('1Gi'), shared] },
      { name: 'worker', replicas: 1, storage: [binaries('3Gi'), shared] },
    ]);
    const { status, claims, warnings } = await site.reports({ 'binaries-pvc': 'Bound', data: 'Bound' });
    expect([status, claims[0]!.capacity]).toEqual(['True', '3Gi']);
    expect(warnings).toEqual([expect.stringContaining('3 pods share claim binaries-pvc')]);
    expect(await site.events('SharedClaim')).toEqual([`Warning: ${warnings![0]}`]);
  });

  it('node sets that disagree on a claim are reported, and it is not re-created', async (site) => {
    await site.ask([data()], RECREATE);
    const claim = await site.bound('data');
    await site.askFor(
      [{ storage: [data('1Gi', { storageClassName: 'fast' })] }, { storage: [data()] }],
      RECREATE,
    );
    expect((await site.reports({ data: 'Invalid' })).message).toMatch(
      /nodeSets\[0\].*nodeSets\[1\].*disagree on storageClassName/,
    );
    await site.expectIntact(claim);
  });
});

describe('changes in place', () => {
  it('another spelling of the same claim changes nothing, even under Recreate', async (site) => {
    const modes = ['ReadWriteOnce', 'ReadOnlyMany'];
    await site.ask([data('1536Mi', { accessModes: modes, storageClassName: 'fixed' })], RECREATE);
    const claim = await site.bound('data');
    await site.ask([data('1.5Gi', { accessModes: modes.toReversed(), volumeMode: 'Filesystem' })], RECREATE);
    await site.reports({ data: 'Bound' });
    expect(await site.claim('data')).toEqual(claim);
  });

  it('a claim that someone has grown stays large', async (site) => {
    await site.ask([binaries('1Gi')], RECREATE);
    const claim = await site.bound('binaries-pvc');
    await site.editClaim('binaries-pvc', { spec: { resources: { requests: { storage: '8Gi' } } } });
    await eventually(async () =>
      expect((await site.reports({ 'binaries-pvc': 'Bound' })).claims[0]!.capacity).toBe('8Gi'),
    );
    await site.expectIntact(claim);
  });

  it('a pending claim says what it waits for, and binds at its latest size', async (site) => {
    await site.ask([data('1Gi', { storageClassName: 'late' })]);
    await site.reports({ data: 'Pending' });
    await site.ask([data('2Gi', { storageClassName: 'late' })]);
    expect((await site.reports({ data: 'Pending' })).message).toMatch(/no StorageClass late$/);
    await api.create(StorageClass, {
      metadata: { name: 'late' },
      provisioner: LOCAL_PROVISIONER,
      allowVolumeExpansion: true,
    });
    expect((await site.reports({ data: 'Bound' })).claims[0]!.capacity).toBe('2Gi');
  });

  it('a claim is not ready until its storage has grown, and is lost with its volume', async (site) => {
    await api.create(StorageClass, {
      metadata: { name: 'manual' },
      provisioner: 'example.org/none',
      allowVolumeExpansion: true,
    });
    const spec = {
      storageClassName: 'manual',
      accessModes: ['ReadWriteOnce'],
      capacity: { storage: '1Gi' },
      hostPath: { path: cluster.folder },
    };
    await cluster.apply([{ apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'manual' }, spec }]);
    await site.ask([data('1Gi', { storageClassName: 'manual' })]);
    await site.bound('data');
    await site.ask([data('2Gi', { storageClassName: 'manual' })]);
    expect(await site.reports({ data: 'Growing' })).toMatchObject({
      status: 'False',
      claims: [{ capacity: '1Gi' }],
    });
    expect((await site.claim('data'))!.spec!.resources!.requests).toEqual({ storage: '2Gi' });

    await cluster.kubectl('delete', 'pv', 'manual', '--wait=false');
    await cluster.kubectl('patch', 'pv', 'manual', '-p', '{"metadata":{"finalizers":null}}');
    await site.reports({ data: 'Lost' });
  });

  it("labels and annotations follow the template, and others' labels stay", async (site) => {
    await site.ask([data('1Gi', {}, { labels: { tier: 'gold', old: 'x' }, annotations: { note: 'x' } })]);
    await site.bound('data');
    await site.editClaim('data', { metadata: { labels: { theirs: 'y' } } });
    await site.ask([data('1Gi', {}, { labels: { tier: 'silver' } })]);
    await site.reports({ data: 'Bound' });
    const { metadata } = (await site.claim('data'))!;
    expect(metadata.labels).toEqual({ tier: 'silver', theirs: 'y', 'stowage.dev/owner-kind': 'Nuxeo' });
    expect(metadata.annotations!['note']).toBeUndefined();

    await site.editClaim('data', { metadata: { labels: { tier: 'drifted' } } });
    await site.bound('data', (claim) => claim.metadata.labels!['tier'] === 'silver');
  });

  it('a claim that someone deletes is announced while its data can be saved, then replaced by an empty one', async (site) => {
    await site.ask([binaries()]);
    const old = await site.bound('binaries-pvc');
    const stopPod = await site.startPod('web', 'binaries-pvc');
    await site.deleteClaim('binaries-pvc');
    await site.reports({ 'binaries-pvc': 'Terminating' });
    expect((await site.events('Terminating'))[0]).toMatch(
      new RegExp(`^Warning: .*still on volume ${old.spec!.volumeName}`),
    );
    await stopPod();
    const { uid } = (await site.bound('binaries-pvc', ({ metadata }) => metadata.uid !== old.metadata.uid))
      .metadata;
    expect(await site.events('Created', 2)).toContain(
      `Normal: Created claim binaries-pvc (UID ${uid}), which starts empty`,
    );
  });
});

describe('immutable changes', () => {
  it('by default they are reported with the choices, and the claim stays', async (site) => {
    await site.ask([data('1Gi', { storageClassName: 'fixed' })]);
    const claim = await site.bound('data');
    await site.ask([data('2Gi', { storageClassName: 'fast', accessModes: ['ReadWriteMany'] })]);
    const { message } = await site.reports({ data: 'ImmutableChange' });
    expect(message).toMatch(
      /storageClassName from "fixed" to "fast", accessModes from .*size from 1Gi to 2Gi.*back.*Migrate.*Recreate/,
    );
    expect(await site.claim('data')).toEqual(claim);
    await site.ask([data('1Gi')]);
    await site.reports({ data: 'Bound' });
  });

  it('an unknown policy is reported and treated as the default', async (site) => {
    const policies = {
      'stowage.dev/on-immutable-change': 'Teleport',
      'stowage.dev/unwanted-claims': 'Purge',
    };
    await site.ask([data(), binaries()], policies);
    await site.reports({ data: 'Bound', 'binaries-pvc': 'Bound' });
    await site.ask([data('1Gi', { storageClassName: 'fast' })], policies);
    const { warnings } = await site.reports({ data: 'ImmutableChange', 'binaries-pvc': 'Retained' });
    expect(warnings).toEqual([
      expect.stringContaining('"Teleport", so Report applies'),
      expect.stringContaining('"Purge", so Retain applies'),
    ]);
  });

  it('Recreate waits for scheduled pods only, makes a new claim, and retains the old volume', async (site) => {
    await site.ask([data()], RECREATE);
    const old = await site.bound('data');
    const stopPod = await site.startPod('running', 'data');
    await site.startPod('waiting', 'data', { scheduled: false });
    await site.ask([data('1Gi', { storageClassName: 'fast' })], RECREATE);
    expect((await site.reports({ data: 'InUse' })).message).toMatch(/gone: pod running$/);
    await site.expectIntact(old);

    await stopPod();
    await site.bound('data', ({ spec }) => spec!.storageClassName === 'fast');
    await eventually(async () =>
      expect(await site.volumeOf(old)).toMatchObject({
        metadata: { labels: { 'stowage.dev/retained-by': 'Recreate' } },
        spec: { persistentVolumeReclaimPolicy: 'Retain', claimRef: { name: 'parked:data' } },
        status: { phase: 'Released' },
      }),
    );
  });

  it('Recreate retains the volume also when a user deletes the waiting claim', async (site) => {
    await site.ask([data()], RECREATE);
    const old = await site.bound('data');
    await site.startPod('web', 'data');
    await site.ask([data('1Gi', { storageClassName: 'fast' })], RECREATE);
    await site.reports({ data: 'InUse' });
    await site.deleteClaim('data');
    await site.reports({ data: 'Replacing' });
    expect((await site.volumeOf(old))!.spec!.persistentVolumeReclaimPolicy).toBe('Retain');
  });

  it('Recreate serves growth that the class cannot do', async (site) => {
    await site.ask([data('1Gi', { storageClassName: 'fixed' })], RECREATE);
    await site.bound('data');
    await site.ask([data('2Gi', { storageClassName: 'fixed' })], RECREATE);
    await site.bound('data', ({ status }) => status!.capacity!['storage'] === '2Gi');
  });

  it('Recreate keeps the claim when its successor could not work', async (site) => {
    await site.ask([data()], RECREATE);
    const claim = await site.bound('data');
    await site.ask([data('1Gi', { accessModes: ['Sometimes'] })], RECREATE);
    await site.reports({ data: 'Refused' });
    await site.ask([data('1Gi', { storageClassName: 'fsat' })], RECREATE);
    expect((await site.reports({ data: 'ImmutableChange' })).message).toContain('no StorageClass fsat');
    await site.ask(
      [data('1Gi', { volumeName: claim.spec!.volumeName, accessModes: ['ReadWriteMany'] })],
      RECREATE,
    );
    expect((await site.reports({ data: 'ImmutableChange' })).message).toContain('could not bind');
    await site.expectIntact(claim);
  });

  it('Recreate does not go round in circles when the server alters each new claim', async (site) => {
    // The server drops a data source of an unknown kind.
    await site.ask(
      [data('1Gi', { dataSource: { apiGroup: 'example.org', kind: 'Archive', name: 'a' } })],
      RECREATE,
    );
    expect((await site.reports({ data: 'ImmutableChange' })).message).toContain('made from this very spec');
  });
});

describe('ownership', () => {
  it("the Nuxeo operator's claims are adopted in place, wanted or not, and outlive the Nuxeo", async (site) => {
    // The invalid entry keeps the name free for the claim that is made by hand.
    const nuxeo = await site.ask([binaries('')]);
    const claims = [];
    for (const name of ['binaries-pvc', 'leftover']) {
      await site.makeClaim(name, controlledBy(nuxeo));
      claims.push(await site.bound(name, ({ metadata }) => !metadata.ownerReferences));
    }
    await site.ask([binaries('2Gi')]);
    expect((await site.reports({ 'binaries-pvc': 'Bound', leftover: 'Retained' })).claims[0]!.capacity).toBe(
      '2Gi',
    );
    await site.events('Adopted', 2);
    await site.remove();
    await site.bound('binaries-pvc', ({ metadata }) => UNWANTED in metadata.labels!);
    for (const claim of claims) await site.expectIntact(claim);
  });

  it("a claim is adopted even if the server refuses its template's labels", async (site) => {
    const nuxeo = await site.ask([data('1Gi', {}, { labels: { tier: 'not a label' } })]);
    await site.makeClaim('data', { ownerReferences: [referenceTo(nuxeo)] });
    await site.bound('data', ({ metadata }) => !metadata.ownerReferences);
    expect((await site.reports({ data: 'Refused' })).message).toContain('not a label');
  });

  it("a third party's claim that lists the Nuxeo as an owner is untouched, even under Delete", async (site) => {
    const nuxeo = await site.ask([], DELETE);
    const backup = await api.create(ConfigMap, { metadata: site.ref });
    await site.makeClaim('plain', { ownerReferences: [referenceTo(nuxeo)] });
    await site.makeClaim('data', {
      ownerReferences: [referenceTo(nuxeo), referenceTo(backup, { controller: true })],
    });
    const claims = [await site.bound('data'), await site.bound('plain')];
    await site.ask([data(), binaries()], DELETE);
    await site.reports({ data: 'NotOurs', 'binaries-pvc': 'Bound' });
    expect((await site.claims()).slice(1)).toEqual(claims);
  });

  it("a second Nuxeo does not take the first one's claim", async (site) => {
    await site.ask([binaries()]);
    const claim = await site.bound('binaries-pvc');
    const second = new Site(api, site.ref.namespace, 'second');
    await second.ask([binaries('9Gi'), data()], { ...RECREATE, ...DELETE });
    const { message } = await second.reports({ 'binaries-pvc': 'NotOurs', data: 'Bound' });
    expect(message).toContain(`belongs to Nuxeo.appzygy.net/${site.ref.namespace}/archive`);
    await second.remove();
    await eventually(async () => !(await site.claim('data')));
    expect(await site.claim('binaries-pvc')).toEqual(claim);
  });

  it('an unmarked claim is left alone until it is handed over as the report says', async (site) => {
    await site.makeClaim('binaries-pvc');
    const claim = await site.bound('binaries-pvc');
    await site.ask([binaries('2Gi'), data()]);
    const { message } = await site.reports({ 'binaries-pvc': 'NotOurs', data: 'Bound' });
    expect(await site.claim('binaries-pvc')).toEqual(claim);
    await cluster.kubectl(
      '-n',
      site.ref.namespace,
      'annotate',
      'pvc',
      'binaries-pvc',
      message.split(' ').at(-1)!,
    );
    await site.reports({ 'binaries-pvc': 'Bound', data: 'Bound' });
    await site.expectIntact(claim);
  });
});

describe('unwanted claims', () => {
  it('by default a claim outlives its entry and its Nuxeo, and is used again when they return', async (site) => {
    await site.ask([binaries()]);
    const claim = await site.bound('binaries-pvc');
    const labelled = (value) =>
      site.bound('binaries-pvc', ({ metadata }) => metadata.labels![UNWANTED] === value);
    for (const leave of [() => site.ask([]), () => site.remove()]) {
      await leave();
      await labelled('true');
      await site.ask([binaries()]);
      expect((await labelled(undefined)).metadata).toMatchObject({ uid: claim.metadata.uid });
    }
    expect((await site.claim('binaries-pvc'))!.metadata.ownerReferences).toBeUndefined();
    expect((await site.owner())!.metadata.finalizers).toBeUndefined();
  });

  it('Delete removes a claim whose entry is gone, once no pod names it', async (site) => {
    await site.ask([binaries(), data()], DELETE);
    const claim = await site.bound('data');
    const stopPod = await site.startPod('web', 'data', { scheduled: false });
    await site.ask([binaries()], DELETE);
    expect((await site.reports({ 'binaries-pvc': 'Bound', data: 'InUse' })).message).toContain('pod web');
    await site.expectIntact(claim);
    await stopPod();
    await site.reports({ 'binaries-pvc': 'Bound' });
    expect(await site.claim('data')).toBeUndefined();
  });

  it('Delete lets the Nuxeo go before its pods, and its claims after them', async (site) => {
    await site.ask([binaries(), data()], DELETE);
    await site.reports({ 'binaries-pvc': 'Bound', data: 'Bound' });
    const claim = await site.bound('binaries-pvc');
    const stopPod = await site.startPod('web', 'binaries-pvc');
    await site.remove();
    await eventually(async () => !(await site.claim('data')));
    await site.expectIntact(claim);
    await stopPod();
    await eventually(async () => !(await site.claim('binaries-pvc')));
  });

  it('a Nuxeo that returns in time saves the claims that it had left to be deleted', async (site) => {
    await site.ask([binaries()], DELETE);
    await site.bound('binaries-pvc');
    await site.startPod('web', 'binaries-pvc');
    await site.remove();
    const condemned = ({ metadata }) => 'stowage.dev/delete-when-unused' in metadata.annotations;
    await site.bound('binaries-pvc', condemned);
    await site.ask([binaries()]);
    await site.bound('binaries-pvc', (claim) => !condemned(claim));
  });

  it('Delete spares a claim that a volumeSource names, also when the Nuxeo goes', async (site) => {
    await site.ask([data(), binaries()], DELETE);
    const claim = await site.bound('data');
    await site.ask([mounted('data'), binaries()], DELETE);
    await site.reports({ data: 'Kept', 'binaries-pvc': 'Bound' });
    await site.remove();
    await eventually(async () => !(await site.claim('binaries-pvc')));
    await site.bound('data', ({ metadata }) => UNWANTED in metadata.labels!);
    await site.expectIntact(claim);
  });
});
