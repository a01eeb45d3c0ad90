import { afterAll, describe, expect, test } from '@jest/globals';
import {
  Job,
  Namespace,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StorageClass,
} from '@stowage/reconcile';
import { LOCAL_PROVISIONER, startCluster, startProxy } from '@stowage/testing';
import { App, controllersFor, data } from './app.ts';
import {
  CONTENT,
  finishCopy,
  halfCopied,
  patiently,
  replay,
  startKubelet,
  withData,
  WITHOUT_JOB_CONTROLLER,
} from './kubelet.ts';
import { claimSpec, DELETE, MIGRATE, provideStorage, Site } from './site.ts';

const cluster = await startCluster({ crds: [App], ...WITHOUT_JOB_CONTROLLER });
afterAll(() => cluster.stop());
const { api } = cluster;
await provideStorage(cluster);
await startKubelet(cluster);

const into = (storageClassName: string, size = '1Gi') => [data(size, { storageClassName })];

/** An App with data in the class `local`, under a controller of its own that has rights in two namespaces only. */
class Stage extends Site {
  old!: PersistentVolumeClaim;
  copyNamespace!: string;
  override until = patiently;

  oldVolume() {
    return this.volumeOf(this.old);
  }

  /** Waits until the move has ended, and has left nothing behind. Resolves to the claim and its volume. */
  async ended() {
    await patiently(async () => !(await this.oldVolume())!.metadata.labels?.['stowage.dev/migrating']);
    const claim = await this.bound('data');
    const volume = (await this.volumeOf(claim))!;
    expect(volume.metadata.annotations![CONTENT]).toBe('whole');
    for (const kind of [Job, PersistentVolumeClaim])
      expect(await api.list(kind as never, { namespace: this.copyNamespace })).toEqual([]);
    return { claim, volume };
  }

  async expectBack(discarded?: PersistentVolume) {
    const { volume } = await this.ended();
    expect(volume.metadata.name).toBe(this.old.spec!.volumeName);
    expect(volume.spec!.persistentVolumeReclaimPolicy).toBe('Delete');
    expect(
      JSON.stringify([volume.metadata.labels, volume.metadata.annotations, volume.metadata.finalizers]),
    ).not.toContain('stowage.dev/migr');
    if (discarded) await patiently(async () => !(await api.get(PersistentVolume, discarded.metadata)));
  }

  async beginSlowly(annotations = {}) {
    await this.ask(into('slow'), { ...MIGRATE, ...annotations });
    const copy = await halfCopied(api, this.old);
    // Until the journal has the copier's word, a rollback cannot prove that the new volume may go.
    await patiently(async () =>
      (await this.oldVolume())!.metadata.annotations!['stowage.dev/migration']!.includes('"empty":true'),
    );
    return copy;
  }

  async expectRefusal(reason: RegExp) {
    await patiently(async () =>
      expect((await this.reports({ data: 'MigrationRefused' })).message).toMatch(reason),
    );
    await this.expectIntact(this.old);
    expect((await this.oldVolume())!.spec!.persistentVolumeReclaimPolicy).toBe('Delete');
  }

  async quota(hard: string, namespace = this.ref.namespace) {
    await cluster.kubectl('create', 'quota', 'limits', '-n', namespace, `--hard=${hard}`);
    const used = ['get', 'quota', 'limits', '-n', namespace, '-o=jsonpath={.status.used}'];
    await patiently(async () => (await cluster.kubectl(...used)) !== '');
  }
}

const it = (
  name: string,
  body: (site: Stage, proxy: Awaited<ReturnType<typeof startProxy>>) => Promise<void>,
) =>
  test.concurrent(name, async () => {
    const site = new Stage(api, await cluster.namespace());
    site.copyNamespace = await cluster.namespace();
    const { namespace } = site.ref;
    const operator = {
      name: namespace,
      namespaces: [namespace],
      controllers: controllersFor({ namespace: site.copyNamespace }),
    };
    const proxy = await startProxy(cluster, (await cluster.accountFor(operator)).token);
    const manager = await cluster.run({ ...operator, kubeconfig: proxy.kubeconfig });
    try {
      await site.ask(into('local'), MIGRATE);
      site.old = await withData(api, { namespace, name: 'data' });
      await body(site, proxy);
    } finally {
      await manager.stop();
      proxy.close();
    }
  });

describe('a move', () => {
  it('waits for scheduled pods, binds the name to the new volume, and retains the old one', async (site) => {
    await site.editClaim('data', { metadata: { labels: { theirs: 'x' }, annotations: { note: 'y' } } });
    const stopPod = await site.startPod('running', 'data');
    await site.startPod('waiting', 'data', { scheduled: false });
    await site.ask(into('slow', '2Gi'), MIGRATE);
    expect((await site.reports({ data: 'InUse' })).message).toMatch(
      /moved once these are gone: pod running$/,
    );
    await site.expectIntact(site.old);

    await stopPod();
    await halfCopied(api, site.old);
    expect((await site.reports({ data: 'Migrating' })).message).toContain(
      `Job ${site.copyNamespace}/stowage-move-`,
    );
    // No kubelet would start it, so it must not be waited for.
    await site.startPod('placed-by-hand', 'data');
    await finishCopy(api, site.old);
    const { claim, volume } = await site.ended();
    expect(claim.metadata).toMatchObject({ labels: { theirs: 'x' }, annotations: { note: 'y' } });
    expect(volume.spec).toMatchObject({ storageClassName: 'slow', persistentVolumeReclaimPolicy: 'Delete' });
    expect((await site.reports({ data: 'Bound' })).claims[0]!.capacity).toBe('2Gi');
    expect(await site.oldVolume()).toMatchObject({
      metadata: { labels: { 'stowage.dev/migrated-from': 'true' } },
      spec: {
        persistentVolumeReclaimPolicy: 'Retain',
        claimRef: { namespace: site.ref.namespace, name: 'parked:data' },
      },
    });
    await site.events('Migrating');
    expect(await site.events('Migrated')).toEqual([expect.stringContaining(volume.metadata.name)]);
  });

  it('serves growth that the class cannot do, in the same class and under a quota with room for a second claim', async (site) => {
    await site.quota('persistentvolumeclaims=2');
    await site.ask(into('fixed'), MIGRATE);
    await site.reports({ data: 'Bound' });
    await site.ask([data('2Gi')], MIGRATE);
    expect((await site.reports({ data: 'Bound' })).claims[0]!.capacity).toBe('2Gi');
    expect((await site.ended()).claim.spec!.storageClassName).toBe('fixed');
  });

  it('ends properly if the App is deleted', async (site) => {
    await site.beginSlowly();
    await site.remove();
    await finishCopy(api, site.old);
    expect((await site.ended()).claim.spec!.storageClassName).toBe('slow');
    await site.bound('data', ({ metadata }) => 'stowage.dev/unwanted' in metadata.labels!);
  });

  it("ends properly if the App's CRD is gone", async (site, proxy) => {
    await site.beginSlowly();
    // As the server then answers. The other tests still need the CRD.
    proxy.inject({ verb: 'get', resource: 'apps' }, { status: 404 }, Infinity);
    await finishCopy(api, site.old);
    expect((await site.ended()).claim.spec!.storageClassName).toBe('slow');
  });

  it('saves the data if someone deletes the old volume meanwhile', async (site) => {
    const { volume } = await site.beginSlowly();
    await api.delete(PersistentVolume, (await site.oldVolume())!);
    await finishCopy(api, site.old);
    const claim = await site.bound('data', ({ spec }) => spec!.volumeName === volume.metadata.name);
    expect((await site.volumeOf(claim))!.metadata.annotations![CONTENT]).toBe('whole');
  });

  it('follows a class that the template names in the beta annotation', async (site) => {
    const annotations = { 'volume.beta.kubernetes.io/storage-class': 'fast' };
    await site.ask([data('1Gi', {}, { annotations })], MIGRATE);
    await site.reports({ data: 'Bound' });
    expect((await site.ended()).volume.spec!.storageClassName).toBe('fast');
  });

  it('reaches a local volume on a tainted node', async (site) => {
    const labels = { 'example.org/disk': site.ref.namespace };
    const taints = [{ key: 'example.org/storage', effect: 'NoSchedule' }];
    const node = await api.create(Node, { metadata: { name: 'set-aside', labels }, spec: { taints } });
    // Kubernetes has added not-ready, and there is no kubelet to end that.
    await patiently(async () => api.patch(Node, (await api.get(Node, node.metadata))!, { spec: { taints } }));
    const matchExpressions = [{ key: 'example.org/disk', operator: 'In', values: [site.ref.namespace] }];
    const nodeAffinity = { required: { nodeSelectorTerms: [{ matchExpressions }] } };
    await api.patch(PersistentVolume, (await site.oldVolume())!, { spec: { nodeAffinity } });
    const { job } = await site.beginSlowly();
    expect(job.spec!.template.spec!.tolerations).toEqual([
      { key: 'example.org/storage', operator: 'Exists' },
    ]);
  });

  it('ends before Delete takes the claim of a deleted App, and the old volume stays', async (site) => {
    await site.beginSlowly(DELETE);
    await site.remove();
    await finishCopy(api, site.old);
    await patiently(async () => 'stowage.dev/migrated-from' in (await site.oldVolume())!.metadata.labels!);
    await patiently(async () => (await site.claims()).length === 0);
  });

  it("keeps both volumes while a stranger has the name, and goes on when the stranger's claim is deleted", async (site) => {
    await site.beginSlowly();
    await site.editClaim('data', { metadata: { finalizers: null } });
    await site.makeClaim('data');
    await finishCopy(api, site.old);
    expect((await site.reports({ data: 'MigrationBlocked' })).message).toContain(
      'another claim has taken the name',
    );
    await site.deleteClaim('data');
    expect((await site.ended()).claim.spec!.storageClassName).toBe('slow');
  });

  it('keeps waiting, with the reason, if a new quota refuses the final claim', async (site) => {
    await site.beginSlowly();
    await site.quota('slow.storageclass.storage.k8s.io/persistentvolumeclaims=0');
    await finishCopy(api, site.old);
    expect((await site.reports({ data: 'MigrationBlocked' })).message).toContain('exceeded quota');
    expect(await site.claims()).toEqual([]);
    await cluster.kubectl('delete', 'quota', 'limits', '-n', site.ref.namespace);
    await site.ended();
  });

  it('can be undone as the README says', async (site) => {
    await site.ask(into('fast'), MIGRATE);
    await site.reports({ data: 'Bound' });
    const { volume } = await site.ended();
    const { namespace } = site.ref;
    const old = site.old.spec!.volumeName!;
    await site.ask([], MIGRATE);
    await site.reports({ data: 'Retained' });
    await cluster.kubectl(
      'patch',
      'pv',
      volume.metadata.name,
      '-p',
      '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}',
    );
    await cluster.kubectl('delete', 'pvc', 'data', '-n', namespace);
    const { uid } = (
      await api.create(PersistentVolumeClaim, {
        metadata: {
          namespace,
          name: 'data',
          annotations: { 'stowage.dev/owner': `App.example.org/${namespace}/archive` },
        },
        spec: claimSpec('1Gi', { storageClassName: 'local', volumeName: old }),
      })
    ).metadata;
    await cluster.kubectl(
      'patch',
      'pv',
      old,
      '-p',
      JSON.stringify({ spec: { claimRef: { name: 'data', uid } } }),
    );
    await cluster.kubectl('label', 'pv', old, 'stowage.dev/migrated-from-');
    await site.ask(into('local'), MIGRATE);
    expect((await site.reports({ data: 'Bound' })).claims[0]!.volumeName).toBe(old);
  });
});

describe('the name returns to the old volume', () => {
  it('if the copy fails; and the move is tried again only once the spec has changed', async (site) => {
    await site.ask(into('cramped'), MIGRATE);
    expect((await site.reports({ data: 'MigrationFailed' })).message).toContain('No space left on device');
    await site.expectBack();
    const isCopy = ({ spec }) => spec.claimRef?.namespace === site.copyNamespace;
    await patiently(async () => !(await api.list(PersistentVolume)).some(isCopy));

    const back = await site.bound('data');
    await site.ask(into('cramped', '1024Mi'), MIGRATE);
    await site.reports({ data: 'MigrationFailed' });
    await site.expectIntact(back);

    await site.ask(into('local'), MIGRATE);
    await site.reports({ data: 'Bound' });
    await site.ask(into('cramped'), MIGRATE);
    await site.bound('data', ({ metadata }) => metadata.uid !== back.metadata.uid);
  });

  it('if the spec is changed back', async (site) => {
    const { volume } = await site.beginSlowly();
    await site.ask(into('local'), MIGRATE);
    await site.reports({ data: 'Bound' });
    await site.expectBack(volume);
  });

  it('if the policy is withdrawn just before the commit, though the cache has not heard', async (site, proxy) => {
    const { volume } = await site.beginSlowly();
    const resume = proxy.stallWatches({ resource: 'apps' });
    await site.ask(into('slow'));
    await finishCopy(api, site.old).catch(() => undefined);
    await site.expectBack(volume);
    resume();
    await site.reports({ data: 'ImmutableChange' });
  });

  it('if a pod has run on the claim in spite of the lock', async (site) => {
    const { volume } = await site.beginSlowly();
    await site.startPod('intruder', 'data');
    const container = {
      name: 'app',
      image: 'app',
      imageID: '',
      ready: true,
      restartCount: 0,
      state: { running: {} },
    };
    const pod = (await api.get(Pod, { ...site.ref, name: 'intruder' }))!;
    await api.setStatus(Pod, pod, { containerStatuses: [container] });
    await site.editClaim('data', { metadata: { labels: { wakes: 'the-move' } } });
    await site.expectBack(volume);
    expect((await site.reports({ data: 'InUse' })).message).toContain('pod intruder');
  });

  it('if someone deletes the temporary claim that is being filled', async (site) => {
    const { target, volume } = await site.beginSlowly();
    await api.delete(PersistentVolumeClaim, target);
    await site.reports({ data: 'MigrationFailed' });
    await site.expectBack(volume);
  });

  it('if the server refuses the Job after all', async (site, proxy) => {
    proxy.inject((request) => request.resource === 'jobs' && request.isWrite, { status: 403 });
    await site.ask(into('fast'), MIGRATE);
    await site.reports({ data: 'MigrationFailed' });
    await site.expectBack();
  });

  it('if someone deletes the namespace of the copy, and with it our rights there', async (site, proxy) => {
    await site.beginSlowly();
    const resume = proxy.inject(({ isWrite }) => isWrite, { status: 503 }, Infinity);
    await cluster.kubectl('delete', 'namespace', site.copyNamespace);
    resume();
    await site.ask(into('local'), MIGRATE);
    await site.expectBack();
  });

  it('and what a stalled process creates afterwards is removed', async (site) => {
    const copy = await site.beginSlowly();
    await site.ask(into('local'), MIGRATE);
    await site.expectBack(copy.volume);
    await replay(api, copy);
    await site.editClaim('data', {
      metadata: { finalizers: ['kubernetes.io/pvc-protection', 'stowage.dev/migration'] },
    });
    await site.bound('data', ({ metadata }) => metadata.finalizers!.length === 1);
    await patiently(() => site.ended());
  });

  it('or, if its namespace is deleted, the old volume is retained and the namespace can go', async (site) => {
    const { volume } = await site.beginSlowly();
    // A Role would go with its namespace.
    const account = `--serviceaccount=default:${site.ref.namespace}`;
    await cluster.kubectl(
      'create',
      'clusterrolebinding',
      'everywhere',
      '--clusterrole=cluster-admin',
      account,
    );
    await cluster.kubectl('delete', 'namespace', site.ref.namespace, '--wait=false');
    await patiently(async () => 'stowage.dev/retained-by' in (await site.oldVolume())!.metadata.labels!);
    await patiently(async () => !(await api.get(Namespace, { name: site.ref.namespace })));
    expect((await site.oldVolume())!.spec!.persistentVolumeReclaimPolicy).toBe('Retain');
    expect(await api.get(PersistentVolume, volume.metadata)).toBeUndefined();
  });
});

test.concurrent('without a namespace for copies, a move is refused', async () => {
  const site = new Stage(api, await cluster.namespace());
  const { namespace } = site.ref;
  await cluster.run({ name: namespace, namespaces: [namespace], controllers: controllersFor() });
  await site.ask(into('local'), MIGRATE);
  site.old = await site.bound('data');
  await site.ask(into('fast'), MIGRATE);
  await site.expectRefusal(/--copy-namespace/);
});

it('forged leftovers get no more volumes retained than the limit', async (site) => {
  const { namespace } = site.ref;
  for (let n = 0; n < 12; n++) {
    const name = `stowage-move-${n}-new`;
    await site.makeClaim(name);
    await site.bound(name);
  }
  for (let n = 0; n < 12; n++)
    await site.editClaim(`stowage-move-${n}-new`, {
      metadata: {
        labels: { 'stowage.dev/copying': String(n) },
        annotations: { 'stowage.dev/for-claim': `${namespace}/x` },
      },
    });
  const retained = async () =>
    (await api.list(PersistentVolume)).filter(
      ({ spec }) =>
        spec!.claimRef?.namespace === namespace && spec!.persistentVolumeReclaimPolicy === 'Retain',
    );
  await patiently(async () => (await site.claims()).length === 3);
  await site.ask(into('fast'), MIGRATE);
  await site.expectRefusal(/has 10 retained volumes/);
  expect([(await retained()).length, (await site.claims()).length]).toEqual([10, 3]);
});

it('before it touches the claim, a move is refused with the reason', async (site) => {
  const refused = async (spec: object, reason: RegExp, size = '1Gi') => {
    await site.ask([data(size, { storageClassName: 'fast', ...spec })], MIGRATE);
    await site.expectRefusal(reason);
  };
  await refused({ storageClassName: 'fsat' }, /no StorageClass fsat/);
  await refused({ accessModes: ['Sometimes'] }, /refuse the new claim.*Sometimes/);
  await refused({ volumeMode: 'Block' }, /files to files/);

  const allowedTopologies = [{ matchLabelExpressions: [{ key: 'zone', values: ['far'] }] }];
  await api.create(StorageClass, {
    metadata: { name: 'far' },
    provisioner: LOCAL_PROVISIONER,
    allowedTopologies,
  });
  await refused({ storageClassName: 'far' }, /no node that takes new pods suits a volume of class "far"/);

  await cluster.kubectl(
    'label',
    'namespace',
    site.copyNamespace,
    'pod-security.kubernetes.io/enforce=restricted',
  );
  await refused({}, /refuse the copying pod.*PodSecurity/);

  await site.quota('requests.storage=2Gi');
  await refused({}, /no room to have the new volume made beside the old one/, '2Gi');
  await refused({}, /quota limits .* requests.storage to 2Gi/, '3Gi');
});
