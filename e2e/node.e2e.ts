// The test bed itself: its nodes, and the provisioner's habits under real kubelets.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Node, PersistentVolume } from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { api, isPrivateCluster, kubectl } from './support.ts';
import { addClass, PATIENCE, workloadsIn } from './workloads.ts';

const namespace = 'habits';
const CLASSES = {
  'habit-shared': { folder: 'exports/all' },
  'habit-furnished': { furnished: 'true', minSize: '1Gi', folder: '${pvc.namespace}/${pvc.name}' },
  'habit-node': { topology: 'node' },
  'habit-zone': { topology: 'zone' },
  'habit-offline': { expansion: 'node' },
};
const { addClaim, claim, startPod, volumeOf } = workloadsIn(namespace);
const onPrivateCluster = isPrivateCluster ? test.concurrent : test.skip;

const FILL = 'fallocate -l 600M /data/large 2>/dev/null && echo fits || echo full; rm -f /data/large';
const grow = (name: string, storage: string) =>
  kubectl(
    'patch',
    'pvc',
    '-n',
    namespace,
    name,
    '-p',
    JSON.stringify({ spec: { resources: { requests: { storage } } } }),
  );
const reaches = (name: string, status: object) =>
  eventually(async () => expect((await claim(name)).status).toMatchObject(status), PATIENCE);

beforeAll(async () => {
  await kubectl('create', 'namespace', namespace);
  for (const [name, parameters] of Object.entries(CLASSES))
    await addClass(
      name,
      parameters,
      'topology' in parameters ? { volumeBindingMode: 'WaitForFirstConsumer' } : {},
    );
});

afterAll(async () => {
  await kubectl('delete', 'namespace', namespace, '--timeout=3m');
  await kubectl('delete', 'storageclass', ...Object.keys(CLASSES));
  await eventually(async () => {
    const volumes = await api.list(PersistentVolume);
    expect(volumes.filter(({ spec }) => spec!.claimRef?.namespace === namespace)).toEqual([]);
  }, PATIENCE);
});

onPrivateCluster('pods on two nodes, in two zones, reach each other', async () => {
  const zones = (await api.list(Node)).map(({ metadata }) => metadata.labels!['topology.kubernetes.io/zone']);
  expect(zones).toEqual(['zone-a', 'zone-b']);
  const [a, b] = await Promise.all([startPod('a', { node: 'node-a' }), startPod('b', { node: 'node-b' })]);
  for (const pod of [a, b]) await pod.sh(`echo ${pod.node} >/data/index.html; httpd -h /data`);
  expect([await a.sh(`wget -qO- ${b.address}`), await b.sh(`wget -qO- ${a.address}`)]).toEqual([
    'node-b',
    'node-a',
  ]);
});

test.concurrent(
  'a volume keeps its files when it grows, and on the private cluster its size is enforced',
  async () => {
    await addClaim('growing', 'local');
    const pod = await startPod('growing', { claimName: 'growing' });
    // On kind a volume is a plain folder.
    expect(await pod.sh(`echo kept >/data/file; ${FILL}`)).toBe(isPrivateCluster ? 'full' : 'fits');
    await grow('growing', '1Gi');
    await reaches('growing', { capacity: { storage: '1Gi' } });
    expect(await pod.sh(`${FILL}; cat /data/file`)).toBe('fits\nkept');
  },
);

onPrivateCluster('growth that ends on the node waits for a pod, and goes on under one', async () => {
  await addClaim('offline', 'habit-offline');
  await volumeOf('offline');
  await grow('offline', '500Mi');
  await reaches('offline', {
    capacity: { storage: '300Mi' },
    allocatedResourceStatuses: { storage: 'NodeResizePending' },
  });

  const pod = await startPod('offline', { claimName: 'offline' });
  await reaches('offline', { capacity: { storage: '500Mi' } });
  expect(await pod.sh(FILL)).toBe('full');
  await grow('offline', '1Gi');
  await reaches('offline', { capacity: { storage: '1Gi' } });
  await eventually(async () => expect(await pod.sh(FILL)).toBe('fits'));
  const { conditions, allocatedResourceStatuses } = (await claim('offline')).status!;
  expect([conditions, allocatedResourceStatuses]).toEqual([undefined, undefined]);
});

onPrivateCluster(
  "claims of one folder share files across nodes, and deleting one erases the other's",
  async () => {
    const start = async (name: string, node: string) => {
      await addClaim(name, 'habit-shared');
      return startPod(name, { claimName: name, node });
    };
    const [neighbour, newcomer] = await Promise.all([
      start('neighbour', 'node-a'),
      start('newcomer', 'node-b'),
    ]);
    await neighbour.sh('echo owed >/data/ledger');
    expect(await newcomer.sh('cat /data/ledger')).toBe('owed');

    await newcomer.stop();
    await kubectl('delete', 'pvc', '-n', namespace, 'newcomer');
    await eventually(async () => expect(await neighbour.sh('ls -A /data')).toBe(''), PATIENCE);
  },
);

onPrivateCluster('a pod finds a furnished root, and the room of the least size', async () => {
  await addClaim('furnished', 'habit-furnished');
  const pod = await startPod('furnished', { claimName: 'furnished' });
  expect(await pod.sh(`stat -c %a /data; ls -A /data; ${FILL}`)).toBe('3777\n.snapshot\nlost+found\nfits');
});

for (const topology of ['node', 'zone']) {
  onPrivateCluster(`a volume that is tied to a ${topology} draws the next pod there`, async () => {
    await addClaim(topology, `habit-${topology}`);
    await startPod(`${topology}-first`, { claimName: topology, node: 'node-b' });
    const [term] = (await volumeOf(topology)).spec!.nodeAffinity!.required!.nodeSelectorTerms;
    expect(term!.matchExpressions).toMatchObject([{ values: [`${topology}-b`] }]);
    expect((await startPod(`${topology}-next`, { claimName: topology })).node).toBe('node-b');
  });
}
