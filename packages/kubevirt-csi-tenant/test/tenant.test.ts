import { afterAll, afterEach, describe, expect, test } from '@jest/globals';
import {
  ClusterRole,
  ClusterRoleBinding,
  CSIDriver,
  CustomResourceDefinition,
  DaemonSet,
  Event,
  Namespace,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StorageClass,
  timestamp,
  VolumeAttachment,
} from '@stowage/reconcile';
import { describeRequest, eventually, startCluster, startProxy } from '@stowage/testing';
import { Tenant, VolumeSnapshot, VolumeSnapshotClass, VolumeSnapshotContent } from '../src/api.ts';
import {
  administrator,
  DEFAULT,
  isDefault,
  NAMESPACE,
  operator,
  PARTS,
  PLUGIN,
  TENANT,
  volume,
} from './support.ts';
import { mutateNewClasses } from './webhook.ts';

const SNAPSHOT_KINDS = [VolumeSnapshot, VolumeSnapshotContent, VolumeSnapshotClass];
const cluster = await startCluster({ crds: [Tenant, ...SNAPSHOT_KINDS] });
const { api } = cluster;
await api.create(Namespace, { metadata: { name: NAMESPACE } });
const { ask, clear, edit, existing, gone, remove, reported, setSpec, shows, storageClass } =
  administrator(api);
const proxy = await startProxy(cluster, (await cluster.accountFor(operator())).token);
const start = () => cluster.run({ ...operator(), kubeconfig: proxy.kubeconfig });
let manager = await start();

afterAll(async () => {
  await cluster.stop();
  proxy.close();
});
afterEach(() =>
  clear(
    PersistentVolumeClaim,
    PersistentVolume,
    VolumeAttachment,
    Node,
    Tenant,
    StorageClass,
    VolumeSnapshotClass,
  ),
);

const fast = { infraStorageClassName: 'fast' };
const slow = { infraStorageClassName: 'slow' };
const FAST = { name: 'kubevirt-fast' };
const SLOW = { name: 'kubevirt-slow' };
const podSpec = async () => (await existing(DaemonSet, PLUGIN)).spec!.template.spec!;
const defaults = async () =>
  (await api.list(StorageClass)).filter(isDefault).map(({ metadata }) => metadata.name);
const claim = (name: string, spec: object, annotations = {}) =>
  api.create(PersistentVolumeClaim, {
    metadata: { namespace: 'default', name, annotations },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec },
  });

test('a missing namespace and missing snapshot CRDs are named, hold up nothing else, and heal', async () => {
  await remove(Namespace, { name: NAMESPACE });
  for (const { plural, group } of SNAPSHOT_KINDS) {
    await remove(CustomResourceDefinition, { name: `${plural}.${group}` });
    await gone(CustomResourceDefinition, { name: `${plural}.${group}` });
  }
  const spec = { storageClasses: [fast], volumeSnapshotClasses: [{ infraVolumeSnapshotClass: 'snap' }] };
  await setSpec(spec);
  await eventually(async () => {
    const { message } = await reported('NamespaceMissing');
    expect(message).toContain(`Namespace ${NAMESPACE} does not exist`);
    expect(message).toContain('volumesnapshotclasses.snapshot.storage.k8s.io is not installed');
  });
  await storageClass(FAST.name);

  await api.create(Namespace, { metadata: { name: NAMESPACE } });
  await reported('CRDMissing');
  await cluster.install(...SNAPSHOT_KINDS);
  await reported();
  await shows(
    VolumeSnapshotClass,
    { name: 'kubevirt-snap' },
    { driver: 'csi.kubevirt.io', deletionPolicy: 'Delete', parameters: { infraSnapshotClassName: 'snap' } },
  );
  await ask({});
  await gone(VolumeSnapshotClass, { name: 'kubevirt-snap' });
});

describe('the driver', () => {
  test('each object comes back when it is deleted', async () => {
    await ask({ storageClasses: [fast], volumeSnapshotClasses: [{ infraVolumeSnapshotClass: 'snap' }] });
    for (const [kind, ref] of [
      ...PARTS,
      [StorageClass, FAST],
      [VolumeSnapshotClass, { name: 'kubevirt-snap' }],
    ] as typeof PARTS) {
      const { uid } = (await existing(kind, ref)).metadata;
      await remove(kind, ref);
      expect((await existing(kind, ref)).metadata.uid).not.toBe(uid);
    }
    await ask({});
  });

  test('edits are undone, also on an object that lost its marks', async () => {
    await ask({ storageClasses: [{ ...fast, allowVolumeExpansion: false, zones: ['a'] }] });
    const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];
    await edit(ClusterRole, PLUGIN, { metadata: { labels: null, annotations: null }, rules });
    await edit(ClusterRoleBinding, PLUGIN, { subjects: [{ kind: 'User', name: 'someone' }] });
    await edit(CSIDriver, { name: 'csi.kubevirt.io' }, { spec: { podInfoOnMount: false } });
    await edit(StorageClass, FAST, {
      metadata: { ownerReferences: null },
      allowVolumeExpansion: true,
      allowedTopologies: [{ matchLabelExpressions: [{ key: 'rack', values: ['1'] }] }],
    });

    await shows(ClusterRole, PLUGIN, { rules: [{ apiGroups: [''], resources: ['nodes'], verbs: ['get'] }] });
    await shows(ClusterRoleBinding, PLUGIN, { subjects: [{ kind: 'ServiceAccount', ...PLUGIN }] });
    await shows(CSIDriver, { name: 'csi.kubevirt.io' }, { spec: { podInfoOnMount: true } });
    await shows(StorageClass, FAST, { metadata: { ownerReferences: [TENANT] }, allowVolumeExpansion: false });
    expect((await storageClass(FAST.name)).allowedTopologies).toMatchObject([
      { matchLabelExpressions: [{ values: ['a'] }] },
    ]);
  });

  test('what is added to the pods is removed, but a rollout restart stands', async () => {
    await ask({});
    const before = await podSpec();
    const [first, ...rest] = before.containers;
    const metadata = { annotations: { 'kubectl.kubernetes.io/restartedAt': 'noon' } };
    const containers = [
      { ...first, image: 'other', command: ['sleep'] },
      ...rest,
      { name: 'extra', image: 'extra' },
    ];
    await edit(DaemonSet, PLUGIN, {
      spec: {
        updateStrategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
        template: { metadata, spec: { containers, nodeSelector: { no: 'where' }, hostPID: true } },
      },
    });
    await eventually(async () => expect(await podSpec()).toEqual(before));
    await shows(DaemonSet, PLUGIN, {
      spec: { updateStrategy: { rollingUpdate: { maxSurge: 0 } }, template: { metadata } },
    });
  });

  test('a binding to the wrong role is replaced, and an immutable CSIDriver field only reported', async () => {
    const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' };
    await api.create(ClusterRoleBinding, { metadata: { name: PLUGIN.name }, roleRef });
    const driver = await api.create(CSIDriver, {
      metadata: { name: 'csi.kubevirt.io' },
      spec: { attachRequired: false },
    });
    expect((await ask({}, 'Refused')).message).toMatch(/^CSIDriver\/csi.kubevirt.io: .*immutable/);
    await shows(ClusterRoleBinding, PLUGIN, { roleRef: { name: PLUGIN.name } });
    await existing(DaemonSet, PLUGIN);
    await api.delete(CSIDriver, driver);
    await reported();
  });

  test('the optional fields reach the pods, and leave again', async () => {
    await ask({});
    const before = await podSpec();
    const placement = {
      nodeSelector: { storage: 'yes' },
      tolerations: [{ key: 'a', operator: 'Exists' }],
      imagePullSecrets: [{ name: 'pull' }],
    };
    const driver = { image: 'mirror.example/driver:1', resources: { limits: { cpu: 0.5, memory: '1Gi' } } };
    await ask({
      nodePlugin: { ...placement, driver, imagePullPolicy: 'Never', kubeletDir: '/data/kubelet/' },
    });
    const after = await podSpec();
    expect(after).toMatchObject(placement);
    expect(after.containers[0]).toMatchObject({ image: driver.image, imagePullPolicy: 'Never' });
    expect(after.containers[0]!.resources).toEqual({ limits: { cpu: '500m', memory: '1Gi' } });
    expect(JSON.stringify(after)).not.toMatch(/\/var\/lib\/kubelet|kubelet\/\//);
    await ask({});
    expect(await podSpec()).toEqual(before);
  });

  test('a pull secret that is listed twice counts once', async () => {
    await ask({});
    const imagePullSecrets = [{ name: 'pull' }, { name: 'pull' }];
    await edit(Tenant, TENANT, { spec: { nodePlugin: { imagePullSecrets } } });
    await reported();
    expect((await podSpec()).imagePullSecrets).toEqual([{ name: 'pull' }]);
  });

  test('Ready waits for the rollout, and names what stands in its way', async () => {
    await api.create(Node, { metadata: { name: 'worker' } });
    expect((await ask({}, 'NodesUnprepared')).message).toMatch(
      /worker \(a kubevirt:\/\/ spec.providerID and annotation cluster/,
    );
    await edit(
      Node,
      { name: 'worker' },
      {
        metadata: { annotations: { 'cluster.x-k8s.io/cluster-namespace': 'infra' } },
        spec: { providerID: 'kubevirt://worker' },
      },
    );
    await reported('RollingOut');
    await edit(
      Namespace,
      { name: NAMESPACE },
      { metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'baseline' } } },
    );
    await reported('PrivilegedPodsForbidden');
    await edit(
      Namespace,
      { name: NAMESPACE },
      { metadata: { labels: { 'pod-security.kubernetes.io/enforce': null } } },
    );
    await reported('RollingOut');

    await eventually(async () => {
      const [pod] = await api.list(Pod, { namespace: NAMESPACE });
      await api.setStatus(Pod, pod!, {
        phase: 'Running',
        conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: timestamp() }],
      });
    });
    expect((await reported()).nodePlugin).toEqual({ desired: 1, updated: 1, available: 1 });
    expect(await cluster.kubectl('get', 'tenants')).toMatch(/tenant +True +Ready +1 +1 +1 /);
  });
});

describe('deleting the Tenant', () => {
  test.each(['background', 'foreground'])(
    'in the %s leaves the driver, in repair, until its volumes are gone',
    async (cascade) => {
      await ask({ storageClasses: [fast] });
      const uids = () =>
        Promise.all(PARTS.map(async ([kind, ref]) => (await existing(kind, ref)).metadata.uid));
      const before = await uids();
      await api.create(PersistentVolume, volume('data'));
      await api.create(VolumeAttachment, {
        metadata: { name: 'attached' },
        spec: { attacher: 'csi.kubevirt.io', nodeName: 'a', source: { persistentVolumeName: 'data' } },
      });
      await cluster.kubectl('delete', 'tenant', 'tenant', `--cascade=${cascade}`, '--wait=false');
      await shows(Tenant, TENANT, { metadata: { finalizers: ['stowage.dev/driver-in-use'] } });
      await eventually(async () =>
        expect((await reported('DriverInUse')).message).toMatch(
          /PersistentVolume data, VolumeAttachment attached$/,
        ),
      );

      await clear(PersistentVolume);
      await eventually(async () =>
        expect((await reported('DriverInUse')).message).toMatch(/it: VolumeAttachment attached$/),
      );
      expect(await uids()).toEqual(before);
      await remove(DaemonSet, PLUGIN);
      await existing(DaemonSet, PLUGIN);

      await clear(VolumeAttachment);
      await gone(Tenant, TENANT);
      await gone(StorageClass, FAST);
      for (const [kind, ref] of PARTS) expect(await api.get(kind, ref)).toBeUndefined();
    },
  );

  test('heeds a volume that the cache has not seen yet, unless it is forced', async () => {
    await ask({});
    const resume = proxy.stallWatches({ resource: 'persistentvolumes' });
    await api.create(PersistentVolume, volume('unseen'));
    await remove(Tenant, TENANT);
    await reported('DriverInUse').finally(resume);
    await edit(Tenant, TENANT, { metadata: { annotations: { 'stowage.dev/force-delete': 'true' } } });
    await gone(Tenant, TENANT);
    expect(await api.get(DaemonSet, PLUGIN)).toBeUndefined();
  });
});

describe('classes', () => {
  test('mutable fields change in place, and only our own keys are withdrawn', async () => {
    await ask({ storageClasses: [{ ...fast, labels: { tier: 'gold' } }] });
    const { metadata } = await edit(StorageClass, FAST, {
      metadata: { labels: { team: 'a' }, annotations: { note: 'mine' } },
    });
    await ask({ storageClasses: [{ ...fast, allowVolumeExpansion: true, zones: ['a', 'a'] }] });
    const after = await storageClass(FAST.name);
    expect(after).toMatchObject({
      metadata: { uid: metadata.uid },
      allowVolumeExpansion: true,
      allowedTopologies: [{ matchLabelExpressions: [{ values: ['a'] }] }],
    });
    expect(after.metadata.labels).toEqual({ team: 'a' });
    expect(after.metadata.annotations).toHaveProperty('note', 'mine');
    expect(after.metadata.annotations).not.toHaveProperty(['stowage.dev/managed-labels']);
  });

  test("an immutable change replaces the class, with other people's marks and choice of default", async () => {
    await ask({ storageClasses: [fast] });
    const marks = { labels: { team: 'a' }, annotations: { note: 'mine', [DEFAULT]: 'true' } };
    await edit(StorageClass, FAST, { metadata: marks });
    await ask({ storageClasses: [{ ...fast, bus: 'virtio' }] });
    await ask({
      storageClasses: [
        { ...fast, bus: 'virtio' },
        { ...fast, name: 'fast-kept', reclaimPolicy: 'Retain' },
      ],
    });
    expect(await storageClass(FAST.name)).toMatchObject({ metadata: marks, parameters: { bus: 'virtio' } });
    expect(await storageClass('fast-kept')).toMatchObject({ parameters: fast, reclaimPolicy: 'Retain' });
    expect((await existing(Tenant, TENANT)).metadata.annotations).toBeUndefined();
  });

  test('a class stays when the server refuses its replacement', async () => {
    await ask({ storageClasses: [fast] });
    const before = await storageClass(FAST.name);
    await ask({ storageClasses: [{ ...fast, bus: 'x'.repeat(300_000) }, slow] }, 'Refused');
    expect(await storageClass(FAST.name)).toEqual(before);
    await storageClass(SLOW.name);
  });

  test("a class stays when other people's marks are too large to carry over", async () => {
    await ask({ storageClasses: [fast] });
    // Each takes two bytes as JSON.
    const annotations = { note: '"'.repeat(140_000) };
    const before = await edit(StorageClass, FAST, { metadata: { annotations } });
    await ask({ storageClasses: [{ ...fast, bus: 'virtio' }] }, 'Refused');
    expect((await storageClass(FAST.name)).metadata.uid).toBe(before.metadata.uid);
  });

  test('bad entries are reported by field, keep their classes, and hold up nothing, deletion included', async () => {
    await ask({ storageClasses: [fast] });
    const before = await storageClass(FAST.name);
    const storageClasses = [
      { ...fast, reclaimPolicy: 'Recycle' },
      { infraStorageClassName: 'Not/A Name' },
      slow,
      { ...slow, bus: 'sata' },
    ];
    const { message, resourceConditions } = await ask(
      { storageClasses, nodePlugin: { kubeletDir: 'here' } },
      'Invalid',
    );
    for (const field of [
      '[0].reclaimPolicy',
      '[1].infraStorageClassName',
      '[3] names the same class',
      'nodePlugin.kubeletDir',
    ])
      expect(message).toContain(field);
    expect(resourceConditions).toContainEqual(
      expect.objectContaining({ resource: 'StorageClass/kubevirt-slow', operationResult: 'applied' }),
    );
    expect(await storageClass(FAST.name)).toEqual(before);
    expect((await storageClass(SLOW.name)).parameters).toEqual({ ...slow, bus: 'scsi' });
    await remove(Tenant, TENANT);
    await gone(Tenant, TENANT);
  });

  test('a list past the limit is refused, keeps its classes, and holds up nothing else', async () => {
    await ask({ storageClasses: [fast] });
    const before = await api.list(StorageClass);
    const storageClasses = Array.from({ length: 251 }, (_, i) => ({ infraStorageClassName: `c${i}` }));
    const volumeSnapshotClasses = [{ infraVolumeSnapshotClass: 'snap' }];
    expect((await ask({ storageClasses, volumeSnapshotClasses }, 'Invalid')).message).toMatch(
      /^spec.storageClasses.* more than 250 entries$/,
    );
    expect(await api.list(StorageClass)).toEqual(before);
    expect(await api.list(VolumeSnapshotClass)).toHaveLength(1);
    await remove(DaemonSet, PLUGIN);
    await existing(DaemonSet, PLUGIN);
  });

  test('an entry with more faults than etcd could hold is still reported', async () => {
    const labels = Object.fromEntries(Array.from({ length: 30_000 }, (_, i) => [`!${i}`, '']));
    await api.create(Tenant, { metadata: TENANT, spec: { storageClasses: [{ ...fast, labels }] } });
    expect((await reported('Invalid')).message).toContain('[0].labels has an invalid label: "!0="');
  });

  test("another provisioner's class is reported and left, and an unowned one of the driver adopted", async () => {
    const foreign = await api.create(StorageClass, { metadata: FAST, provisioner: 'example.org/other' });
    const byHand = await api.create(StorageClass, {
      metadata: { name: 'by-hand' },
      provisioner: 'csi.kubevirt.io',
    });
    const orphan = await api.create(StorageClass, {
      metadata: SLOW,
      provisioner: 'csi.kubevirt.io',
      parameters: { ...slow, bus: 'scsi' },
    });
    expect((await ask({ storageClasses: [fast, slow] }, 'NotOurs')).message).toContain(FAST.name);
    expect((await storageClass(SLOW.name)).metadata).toMatchObject({
      uid: orphan.metadata.uid,
      ownerReferences: [{ ...TENANT, controller: true, blockOwnerDeletion: true }],
    });
    await ask({});
    expect(await api.list(StorageClass)).toEqual([byHand, foreign]);
  });

  test('a removed class stays, no longer the default, while a claim or a volume names it', async () => {
    await ask({ storageClasses: [{ ...fast, isDefaultClass: true }, slow] });
    await claim('waiting', { storageClassName: FAST.name });
    await api.create(PersistentVolume, volume('spare', { storageClassName: SLOW.name }));
    const { resourceConditions } = await ask({});
    expect(
      resourceConditions!
        .filter(({ operationResult }) => operationResult === 'kept')
        .map(({ message }) => message),
    ).toEqual([
      expect.stringContaining('PersistentVolumeClaim default/waiting'),
      expect.stringContaining('PersistentVolume spare'),
    ]);
    expect(await defaults()).toEqual([]);
    await clear(PersistentVolumeClaim, PersistentVolume);
    await gone(StorageClass, FAST);
    await gone(StorageClass, SLOW);
  });

  test('the first default is enforced, and the others are reported', async () => {
    await api.create(StorageClass, {
      metadata: { name: 'theirs', annotations: { [DEFAULT]: 'true' } },
      provisioner: 'example.org/other',
    });
    await ask({
      storageClasses: [fast, slow].map((entry) => ({ ...entry, isDefaultClass: true })),
    });
    await shows(Tenant, TENANT, {
      status: { warnings: [{ reason: 'DefaultOverruled' }, { reason: 'SeveralDefaults' }] },
    });
    await edit(StorageClass, FAST, { metadata: { annotations: null } });
    await edit(StorageClass, SLOW, { metadata: { annotations: { [DEFAULT]: 'true' } } });
    await eventually(async () => expect(await defaults()).toEqual([FAST.name, 'theirs']));
  });

  test('a default by the beta annotation counts, on our classes and on others', async () => {
    const beta = (value: string) => ({ 'storageclass.beta.kubernetes.io/is-default-class': value });
    await api.create(StorageClass, {
      metadata: { name: 'theirs', annotations: beta('true') },
      provisioner: 'example.org/other',
    });
    await ask({
      storageClasses: [
        { ...fast, isDefaultClass: true },
        { ...slow, isDefaultClass: false },
      ],
    });
    await shows(Tenant, TENANT, { status: { warnings: [{ reason: 'SeveralDefaults' }] } });
    await edit(StorageClass, SLOW, { metadata: { annotations: beta('true') } });
    await shows(StorageClass, SLOW, { metadata: { annotations: beta('false') } });
  });

  test('the default moves on even when its old entry has turned bad', async () => {
    await ask({ storageClasses: [{ ...fast, isDefaultClass: true }] });
    await ask(
      {
        storageClasses: [
          { ...slow, isDefaultClass: true },
          { ...fast, reclaimPolicy: 'Typo' },
        ],
      },
      'Invalid',
    );
    expect(await defaults()).toEqual([SLOW.name]);
  });

  test('a snapshot class changes in place, and stays while a snapshot names it', async () => {
    const ref = { name: 'kubevirt-snap' };
    await ask({ volumeSnapshotClasses: [{ infraVolumeSnapshotClass: 'snap' }] });
    const { uid } = (await existing(VolumeSnapshotClass, ref)).metadata;
    await ask({
      volumeSnapshotClasses: [
        { infraVolumeSnapshotClass: 'snap', deletionPolicy: 'Retain', isDefaultClass: true },
      ],
    });
    const annotations = (value: string) => ({ 'snapshot.storage.kubernetes.io/is-default-class': value });
    await shows(VolumeSnapshotClass, ref, {
      metadata: { uid, annotations: annotations('true') },
      deletionPolicy: 'Retain',
    });
    await api.create(VolumeSnapshot, {
      metadata: { namespace: 'default', name: 'nightly' },
      spec: { volumeSnapshotClassName: ref.name },
    });
    await ask({});
    await shows(VolumeSnapshotClass, ref, { metadata: { uid, annotations: annotations('false') } });
    await clear(VolumeSnapshot);
    await gone(VolumeSnapshotClass, ref);
  });
});

describe('what the Tenant does not state', () => {
  const theirs = {
    provisioner: 'csi.kubevirt.io',
    parameters: { ...fast, bus: 'sata', 'csi.storage.k8s.io/fstype': 'xfs' },
    reclaimPolicy: 'Retain',
    volumeBindingMode: 'WaitForFirstConsumer',
    allowVolumeExpansion: true,
    mountOptions: ['noatime'],
    allowedTopologies: [{ matchLabelExpressions: [{ key: 'rack', values: ['1'] }] }],
  };

  test('is kept through a take-over, a replacement and a deletion, and is named', async () => {
    const { uid } = (await api.create(StorageClass, { metadata: FAST, ...theirs })).metadata;
    const { resourceConditions } = await ask({ storageClasses: [fast] });
    expect(await storageClass(FAST.name)).toMatchObject({ metadata: { uid }, ...theirs });
    expect(resourceConditions!.at(-1)!.message).toContain('reclaimPolicy "Retain"');

    await ask({ storageClasses: [{ ...fast, bus: 'virtio' }] });
    const replaced = { ...theirs, parameters: { ...theirs.parameters, bus: 'virtio' } };
    expect(await storageClass(FAST.name)).toMatchObject(replaced);
    await remove(StorageClass, FAST);
    expect(await storageClass(FAST.name)).toMatchObject(replaced);
  });

  test('is kept on a snapshot class', async () => {
    const ref = { name: 'kubevirt-snap' };
    await api.create(VolumeSnapshotClass, {
      metadata: ref,
      driver: 'csi.kubevirt.io',
      deletionPolicy: 'Retain',
    });
    await ask({ volumeSnapshotClasses: [{ infraVolumeSnapshotClass: 'snap' }] });
    expect((await existing(VolumeSnapshotClass, ref)).deletionPolicy).toBe('Retain');
  });

  test('returns to its default if it was stated before', async () => {
    await ask({ storageClasses: [{ ...fast, reclaimPolicy: 'Retain', allowVolumeExpansion: true }] });
    await ask({ storageClasses: [fast] });
    expect(await storageClass(FAST.name)).toMatchObject({
      reclaimPolicy: 'Delete',
      allowVolumeExpansion: false,
    });
  });
});

describe('a webhook that changes each new class', () => {
  const deletions = (since: number) => proxy.writes.slice(since).filter(({ verb }) => verb === 'delete');

  test('stalls the Tenant with the field named, costs no replacement, and holds no other change back', async () => {
    const end = await mutateNewClasses(cluster, [{ op: 'add', path: '/reclaimPolicy', value: 'Retain' }]);
    try {
      const since = proxy.writes.length;
      const entry = { ...fast, reclaimPolicy: 'Delete' };
      expect((await ask({ storageClasses: [entry] }, 'Overridden')).message).toContain(
        'StorageClass/kubevirt-fast: reclaimPolicy is "Retain" and not "Delete"',
      );
      await manager.stop();
      manager = await start();
      await ask({ storageClasses: [{ ...entry, allowVolumeExpansion: true }] }, 'Overridden');
      expect((await storageClass(FAST.name)).allowVolumeExpansion).toBe(true);
      await ask({ storageClasses: [fast] });
      expect(deletions(since)).toEqual([]);
    } finally {
      await end();
    }
  });

  test('into one that cannot work is not fought for long', async () => {
    const end = await mutateNewClasses(cluster, [{ op: 'add', path: '/parameters/bus', value: '' }]);
    try {
      const since = proxy.writes.length;
      expect((await ask({ storageClasses: [fast] }, 'Contested')).message).toContain(FAST.name);
      expect(deletions(since).length).toBeLessThan(20);
    } finally {
      await end();
    }
  });
});

test('a Tenant of another name is told so, and gets nothing', async () => {
  await ask({});
  const other = { name: 'other' };
  await api.create(Tenant, { metadata: other, spec: { storageClasses: [fast] } });
  await reported('WrongName', other);
  expect(await api.list(StorageClass)).toEqual([]);
  expect((await existing(Tenant, other)).metadata.finalizers).toBeUndefined();
});

test('a volume is pinned once its Node has a zone, and no other volume is touched', async () => {
  await api.create(Node, { metadata: { name: 'worker' } });
  const nodeAffinity = {
    required: { nodeSelectorTerms: [{ matchExpressions: [{ key: 'rack', operator: 'Exists' }] }] },
  };
  const bind = async (name: string, spec = {}, node = 'worker') => {
    await api.create(PersistentVolume, volume(name, spec));
    const { metadata } = await claim(
      name,
      { volumeName: name, storageClassName: '' },
      { 'volume.kubernetes.io/selected-node': node },
    );
    await shows(PersistentVolumeClaim, metadata, { status: { phase: 'Bound' } });
  };
  await Promise.all([
    bind('foreign', { csi: { driver: 'example.org', volumeHandle: 'x' } }),
    bind('nodeless', {}, 'gone'),
    bind('ours'),
    bind('pinned', { nodeAffinity }),
  ]);
  const since = proxy.writes.length;
  const labels = { 'topology.kubernetes.io/zone': 'z', 'topology.kubernetes.io/region': 'r' };
  await edit(Node, { name: 'worker' }, { metadata: { labels } });
  const matchExpressions = Object.entries(labels).map(([key, value]) => ({
    key,
    operator: 'In',
    values: [value],
  }));
  await shows(
    PersistentVolume,
    { name: 'ours' },
    { spec: { nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } } } },
  );
  await eventually(() => manager.idle);
  expect(new Set(proxy.writes.slice(since).map(describeRequest))).toEqual(
    new Set(['patch persistentvolumes ours']),
  );
});

test('nothing is written at rest, after a restart too', async () => {
  await ask({
    imageTag: 'v1',
    nodePlugin: { nodeSelector: {}, driver: { resources: { limits: { cpu: 0.5 } } } },
    storageClasses: [
      { ...fast, isDefaultClass: true, labels: { a: 'b' } },
      { ...slow, labels: {} },
    ],
    volumeSnapshotClasses: [{ infraVolumeSnapshotClass: 'snap' }],
  });
  await eventually(async () => (await api.list(Event)).some(({ reason }) => reason === 'UnusedField'));
  await manager.stop();
  const since = proxy.requests.length;
  manager = await start();
  // The look-up of the standing warning's Event ends the first pass.
  await eventually(
    () =>
      proxy.requests.slice(since).some(({ resource, code }) => resource === 'events' && code) && manager.idle,
  );
  expect(
    proxy.requests
      .slice(since)
      .filter(({ isWrite }) => isWrite)
      .map(describeRequest),
  ).toEqual([]);
});
