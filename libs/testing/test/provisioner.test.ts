import { afterAll, expect, test } from '@jest/globals';
import {
  Event,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StorageClass,
  VolumeAttachment,
} from '@stowage/reconcile';
import { eventually, LOCAL_PROVISIONER, startCluster, startProvisioner } from '@stowage/testing';
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const cluster = await startCluster();
afterAll(() => cluster.stop());
await startProvisioner(cluster);
const { api } = cluster;

const [HOST, ZONE] = ['kubernetes.io/hostname', 'topology.kubernetes.io/zone'];
const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
const PRE_RESIZE = 'volume.alpha.kubernetes.io/pre-resize-capacity';
const LATE = { volumeBindingMode: 'WaitForFirstConsumer' };
for (const id of ['a', 'b'])
  await api.create(Node, { metadata: { name: `node-${id}`, labels: { [ZONE]: `zone-${id}` } } });

async function classWith(parameters: Record<string, string>, fields = {}) {
  const metadata = { name: randomUUID() };
  await api.create(StorageClass, {
    metadata,
    provisioner: LOCAL_PROVISIONER,
    allowVolumeExpansion: true,
    parameters,
    ...fields,
  });
  return metadata.name;
}

async function claim(
  storageClassName?: string,
  { name = randomUUID() as string, size = '1Gi', annotations = {}, spec = {} } = {},
) {
  const ref = { namespace: 'default', name };
  await api.create(PersistentVolumeClaim, {
    metadata: { ...ref, annotations },
    spec: {
      storageClassName,
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: size } },
      ...spec,
    },
  });
  const read = async () => (await api.get(PersistentVolumeClaim, ref))!;
  const edit = (spec: object) =>
    cluster.kubectl('patch', 'pvc', name, '--type=merge', '-p', JSON.stringify({ spec }));
  const volume = async () => {
    await eventually(async () => (await read()).status?.phase === 'Bound');
    return (await api.get(PersistentVolume, { name: (await read()).spec!.volumeName! }))!;
  };
  return {
    name,
    read,
    edit,
    volume,
    folder: async () => (await volume()).spec!.hostPath!.path,
    ask: (storage: string) => edit({ resources: { requests: { storage } } }),
    reaches: (status: Record<string, unknown>) =>
      eventually(async () => {
        const now = (await read()).status!;
        expect(now).toMatchObject(status);
        return now;
      }),
    remove: () => cluster.kubectl('delete', 'pvc', name),
    mount: (nodeName?: string) =>
      api.create(Pod, {
        metadata: { namespace: 'default', name: randomUUID() },
        spec: {
          nodeName,
          containers: [{ name: 'app', image: 'none' }],
          volumes: [{ name: 'data', persistentVolumeClaim: { claimName: name } }],
        },
      }),
    async refused(why: string) {
      await eventually(async () => {
        const events = await api.list(Event, { namespace: 'default' });
        const warnings = events.filter(
          ({ regarding, type }) => regarding?.name === name && type === 'Warning',
        );
        expect(warnings.map(({ note }) => note)).toContainEqual(expect.stringContaining(why));
      });
      expect((await read()).status?.phase).toBe('Pending');
    },
  };
}

/** The provisioner has seen all that came before. */
const caughtUp = async () => (await claim()).volume();
const gone = (volume) => eventually(async () => !(await api.get(PersistentVolume, volume.metadata)));
const typesOf = (status) => (status.conditions ?? []).map(({ type }) => type);

test('a claim gets a folder, which grows in place and goes with the claim', async () => {
  const data = await claim();
  const [volume, folder] = [await data.volume(), await data.folder()];
  expect(readdirSync(folder)).toEqual([]);

  await data.ask('2Gi');
  const status = await data.reaches({ capacity: { storage: '2Gi' } });
  expect([status.allocatedResourceStatuses, status.conditions]).toEqual([undefined, undefined]);
  expect(await data.volume()).toMatchObject({
    metadata: { uid: volume.metadata.uid },
    spec: { capacity: { storage: '2Gi' } },
  });

  await data.remove();
  await gone(volume);
  expect(existsSync(folder)).toBe(false);
});

test('a claim waits for its first consumer, and a retained folder stays', async () => {
  const data = await claim(await classWith({}, { ...LATE, reclaimPolicy: 'Retain' }));
  await caughtUp();
  expect((await data.read()).status?.phase).toBe('Pending');

  await cluster.kubectl('annotate', 'pvc', data.name, `${SELECTED_NODE}=node-a`);
  const [{ metadata }, folder] = [await data.volume(), await data.folder()];
  await data.remove();
  await eventually(async () => (await api.get(PersistentVolume, metadata))?.status?.phase === 'Released');
  await caughtUp();
  expect(existsSync(folder)).toBe(true);
});

test("a folder named after the claim comes back, as it is, for the claim's namesake", async () => {
  const folder = '${pvc.namespace}/${pvc.name}';
  const first = await claim(await classWith({ folder }, { reclaimPolicy: 'Retain' }), { name: 'home' });
  const path = await first.folder();
  expect(path).toMatch(/\/default\/home$/);
  writeFileSync(join(path, 'diary'), '');
  await first.remove();

  const second = await claim(await classWith({ folder, furnished: 'true' }), { name: 'home' });
  expect([await second.folder(), readdirSync(path)]).toEqual([path, ['diary']]);
});

test('deleting one claim of a shared folder erases the files of all', async () => {
  const shared = await classWith({ folder: 'shared' });
  const [mine, theirs] = [await claim(shared), await claim(shared)];
  const [volume, ledger] = [await mine.volume(), join(await theirs.folder(), 'ledger')];
  writeFileSync(ledger, '');
  await mine.remove();
  await gone(volume);
  expect(existsSync(ledger)).toBe(false);
});

test('a furnished root has folders and a mode of its own', async () => {
  const folder = await (await claim(await classWith({ furnished: 'true' }))).folder();
  expect([readdirSync(folder), statSync(folder).mode & 0o7777]).toEqual([
    ['.snapshot', 'lost+found'],
    0o3777,
  ]);
});

test('a small claim gets the least size, and a large one its own', async () => {
  const coarse = await classWith({ minSize: '50Gi' });
  await (await claim(coarse, { size: '5Gi' })).reaches({ capacity: { storage: '50Gi' } });
  await (await claim(coarse, { size: '60Gi' })).reaches({ capacity: { storage: '60Gi' } });
});

test('growth past the largest size is refused until the request comes down', async () => {
  const bounded = await classWith({ maxSize: '100Gi' });
  await (await claim(bounded, { size: '1Ti' })).refused('more than the maxSize, 100Gi');
  const data = await claim(bounded, { size: '10Gi' });
  await data.volume();
  await data.ask('20Ti');
  const refused = await data.reaches({
    capacity: { storage: '10Gi' },
    allocatedResources: { storage: '20Ti' },
    allocatedResourceStatuses: { storage: 'ControllerResizeInfeasible' },
  });
  expect(typesOf(refused)).toEqual(['Resizing', 'ControllerResizeError']);

  await data.ask('20Gi');
  const grown = await data.reaches({
    capacity: { storage: '20Gi' },
    allocatedResources: { storage: '20Gi' },
  });
  expect([grown.allocatedResourceStatuses, grown.conditions]).toEqual([undefined, undefined]);
});

async function waitingForNode() {
  const storageClass = await classWith({ expansion: 'node' }, { reclaimPolicy: 'Retain' });
  const data = await claim(storageClass);
  await data.volume();
  await data.ask('2Gi');
  const status = await data.reaches({ allocatedResourceStatuses: { storage: 'NodeResizePending' } });
  return { storageClass, data, status };
}

test('growth on the node waits for a scheduled pod, and only then does the next begin', async () => {
  const { data, status } = await waitingForNode();
  expect(typesOf(status)).toEqual(['Resizing', 'FileSystemResizePending']);
  await data.ask('3Gi');
  await data.mount();
  await caughtUp();
  expect((await data.read()).status).toEqual(status);
  expect(await data.volume()).toMatchObject({
    metadata: { annotations: { [PRE_RESIZE]: '1Gi' } },
    spec: { capacity: { storage: '2Gi' } },
  });

  await data.mount('node-a');
  expect(typesOf(await data.reaches({ capacity: { storage: '3Gi' } }))).toEqual([]);
  await eventually(async () => !(await data.volume()).metadata.annotations![PRE_RESIZE]);
});

test('growth that the node refuses stays refused, since the volume cannot shrink', async () => {
  const data = await claim(await classWith({ expansion: 'node', maxNodeSize: '50Gi' }));
  await data.volume();
  await data.ask('60Gi');
  await data.reaches({ allocatedResourceStatuses: { storage: 'NodeResizePending' } });
  const { resourceVersion } = (await data.read()).metadata;
  await data.mount('node-a');
  const stages = [];
  for await (const { object } of api.watch(PersistentVolumeClaim, { resourceVersion })) {
    if (object.metadata.name !== data.name) continue;
    if (stages.push(object.status!.allocatedResourceStatuses?.['storage']) === 2) break;
  }
  expect(stages).toEqual(['NodeResizeInfeasible', 'NodeResizePending']);
  const refused = await data.reaches({ capacity: { storage: '1Gi' } });
  expect(typesOf(refused)).toEqual(['Resizing', 'FileSystemResizePending', 'NodeResizeError']);
  await data.ask('5Gi');
  await caughtUp();
  expect((await data.read()).status).toEqual(refused);
});

test("growth that waits for a node passes to the volume's next claim", async () => {
  const { storageClass, data } = await waitingForNode();
  const volumeName = (await data.volume()).metadata.name;
  await data.remove();
  const claimRef = { name: 'heir', uid: null, resourceVersion: null };
  await cluster.kubectl('patch', 'pv', volumeName, '-p', JSON.stringify({ spec: { claimRef } }));
  const heir = await claim(storageClass, { name: 'heir', spec: { volumeName } });
  await heir.reaches({ capacity: { storage: '1Gi' } });
  await heir.mount('node-a');
  await heir.reaches({ capacity: { storage: '2Gi' } });
});

const onlyIn = (zone: string) => ({
  allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: [zone] }] }],
});
const ON_B = { annotations: { [SELECTED_NODE]: 'node-b' } };

test.each([
  ['the selected node', 'node', LATE, ON_B, HOST, 'node-b'],
  ["the selected node's zone", 'zone', LATE, ON_B, ZONE, 'zone-b'],
  ['the first node', 'node', {}, {}, HOST, 'node-a'],
  ['a node that the class allows', 'node', onlyIn('zone-b'), {}, HOST, 'node-b'],
])('a volume is tied to %s', async (_, topology, fields, options, key, value) => {
  const { spec } = await (await claim(await classWith({ topology }, fields), options)).volume();
  expect(spec!.nodeAffinity!.required!.nodeSelectorTerms).toEqual([
    { matchExpressions: [{ key, operator: 'In', values: [value] }] },
  ]);
});

test('a selected node that the class does not allow gets no volume', async () => {
  const storageClass = await classWith({ topology: 'zone' }, { ...LATE, ...onlyIn('zone-a') });
  await (await claim(storageClass, ON_B)).refused('no Node node-b');
});

test('a class of attributes reaches the volume and the status, unless it is missing or infeasible', async () => {
  const define = (name: string, parameters: object) =>
    cluster.apply(
      JSON.stringify({
        apiVersion: 'storage.k8s.io/v1',
        kind: 'VolumeAttributesClass',
        metadata: { name },
        driverName: LOCAL_PROVISIONER,
        parameters,
      }),
    );
  const data = await claim('local', { spec: { volumeAttributesClassName: 'silver' } });
  await data.refused('VolumeAttributesClass silver does not exist');
  await define('silver', { iops: '100' });
  await data.reaches({ currentVolumeAttributesClassName: 'silver' });

  await define('magic', { infeasible: 'No disk is that fast' });
  await data.edit({ volumeAttributesClassName: 'magic' });
  const { conditions } = await data.reaches({
    currentVolumeAttributesClassName: 'silver',
    modifyVolumeStatus: { status: 'Infeasible', targetVolumeAttributesClassName: 'magic' },
  });
  expect(conditions).toContainEqual(
    expect.objectContaining({ type: 'ModifyVolumeError', message: 'No disk is that fast' }),
  );

  await data.edit({ volumeAttributesClassName: 'gold' });
  await data.reaches({ modifyVolumeStatus: { status: 'Pending' } });
  await define('gold', { iops: '900' });
  const status = await data.reaches({ currentVolumeAttributesClassName: 'gold' });
  expect([status.modifyVolumeStatus, status.conditions]).toEqual([undefined, undefined]);
  expect((await data.volume()).spec!.volumeAttributesClassName).toBe('gold');
});

test("a CSI volume's handle is its folder", async () => {
  const { spec } = await (await claim(await classWith({ csi: 'true' }))).volume();
  expect(readdirSync(spec!.csi!.volumeHandle)).toEqual([]);
});

test.each([
  ['a plain volume keeps', {}, 'Delete', true],
  ['a CSI volume loses', { csi: 'true' }, 'Delete', false],
  ['a CSI volume that was then retained keeps', { csi: 'true' }, 'Retain', true],
])('deleted before its claim, %s its files', async (_, parameters, policy, stays) => {
  const data = await claim(await classWith(parameters));
  const volume = await data.volume();
  const { name } = volume.metadata;
  await cluster.kubectl('delete', 'pv', name, '--wait=false');
  await cluster.kubectl('patch', 'pv', name, '-p', `{"spec":{"persistentVolumeReclaimPolicy":"${policy}"}}`);
  await data.remove();
  await gone(volume);
  expect(existsSync(volume.spec!.csi?.volumeHandle ?? volume.spec!.hostPath!.path)).toBe(stays);
});

test('a volume stays attached after its pod has gone, and is erased only once it is detached', async () => {
  const managed = { 'volumes.kubernetes.io/controller-managed-attach-detach': 'true' };
  await api.create(Node, { metadata: { name: 'node-c', annotations: managed } });
  const data = await claim(await classWith({ detachSeconds: '3' }));
  const volume = await data.volume();
  const pod = await data.mount('node-c');
  const attachment = async () => (await api.list(VolumeAttachment))[0];
  await eventually(async () => (await attachment())?.status?.attached === true);
  expect((await data.volume()).metadata.finalizers).toContain('external-attacher/local-stowage-dev');

  const asked = Math.floor(Date.now() / 1000) * 1000;
  await cluster.kubectl('delete', 'pod', pod.metadata.name, '--force');
  await data.remove();
  await gone(volume);
  expect([await attachment(), existsSync(volume.spec!.csi!.volumeHandle)]).toEqual([undefined, false]);
  expect(Date.now() - asked).toBeGreaterThanOrEqual(3000);
});

test('a claim with a selector gets no CSI volume', async () => {
  const spec = { selector: { matchLabels: { disk: 'old' } } };
  await (await claim(await classWith({ csi: 'true' }), { spec })).refused('a claim with a selector');
});

test('a claim waits for its data source', async () => {
  const snapshot = { apiGroup: 'snapshot.storage.k8s.io', kind: 'VolumeSnapshot', name: 'gone' };
  await (
    await claim('local', { spec: { dataSource: snapshot } })
  ).refused('VolumeSnapshot gone, does not exist');
  const clone = await claim('local', {
    spec: { dataSource: { kind: 'PersistentVolumeClaim', name: 'origin' } },
  });
  await clone.refused('PersistentVolumeClaim origin, does not exist');
  await claim('local', { name: 'origin' });
  await clone.volume();
});

test('the beta annotation names the class', async () => {
  const name = await classWith({});
  const data = await claim(undefined, { annotations: { 'volume.beta.kubernetes.io/storage-class': name } });
  expect((await data.volume()).spec!.storageClassName).toBe(name);
});

test.each([
  ['minsize', '1Gi', 'is unknown'],
  ['minSize', '10GB', 'is "10GB", which is not a quantity'],
  ['detachSeconds', '5s', 'is "5s", but must be a whole number'],
  ['topology', 'rack', 'is "rack", but must be node or zone'],
  ['folder', '../up', 'is "../up", but must be a relative path'],
  ['folder', '${pvc.uid}', 'is "${pvc.uid}", but must be'],
])('the parameter %s: %s is refused in an Event', async (key, value, problem) => {
  const name = await classWith({ [key]: value });
  await (await claim(name)).refused(`Parameter ${key} of StorageClass ${name} ${problem}`);
});
