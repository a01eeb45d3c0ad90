import { expect, test } from '@jest/globals';
import { whyNoSecondMount } from '../src/migrate/checks/driver.ts';
import { place } from '../src/migrate/placement/place.ts';
import { taintsAround } from '../src/migrate/placement/taints.ts';
import { isWithin, labelled } from '../src/migrate/placement/topology.ts';

const [HOST, ZONE] = ['kubernetes.io/hostname', 'topology.kubernetes.io/zone'];
const DEDICATED = { key: 'dedicated', value: 'db', effect: 'NoSchedule' };

const node = (name: string, spec = {}, labels = {}) => ({
  metadata: { name, labels: { [HOST]: name, [ZONE]: name[0], ...labels } },
  spec,
});
const NODES = [
  node('a1'),
  node('a2', {}, { disk: 'ssd' }),
  node('b1', {}, { disk: 'ssd' }),
  node('b2', { taints: [DEDICATED] }),
];
const tiedTo = (key: string, value: string) => ({
  metadata: { name: `in-${value}` },
  spec: { nodeAffinity: { required: { nodeSelectorTerms: labelled(key, [value]) } } },
});
const web = (spec = {}, volumes: object[] = []) => ({ name: 'Deployment web', spec, volumes });
const podOn = (nodeName: string) => ({ metadata: { labels: { app: 'db' } }, spec: { nodeName } });
const rule = (topologyKey: string) => ({
  requiredDuringSchedulingIgnoredDuringExecution: [
    { topologyKey, labelSelector: { matchLabels: { app: 'db' } } },
  ],
});
const cordoned = { nodes: [node('a1', { unschedulable: true }), ...NODES.slice(1)] };

const placed = (change: object) =>
  place({
    volume: tiedTo(ZONE, 'a'),
    storageClass: { volumeBindingMode: 'WaitForFirstConsumer' },
    offered: { of: 'the class', reach: undefined },
    destination: {},
    nodes: NODES,
    consumers: [web()],
    users: [],
    others: [],
    tolerations: [],
    ...change,
  } as never);

test.each([
  ['stays in its zone', {}, 'a1 a2'],
  ['stays on its node', { volume: tiedTo(HOST, 'a1') }, 'a1'],
  ['leaves a cordoned node', { volume: tiedTo(HOST, 'a1'), ...cordoned }, 'a2 b1'],
  ['follows a selector', { consumers: [web({ nodeSelector: { disk: 'ssd' } })] }, 'a2'],
  [
    'follows a template that has gone to another zone',
    { consumers: [web({ nodeSelector: { [ZONE]: 'b' } })] },
    'b1',
  ],
  ['follows the class', { offered: { of: 'the class', reach: labelled(ZONE, ['b']) } }, 'b1'],
  ['goes to the zone that is asked for', { destination: { zone: 'b' } }, 'b1'],
  [
    'goes to a node that the workload tolerates',
    { destination: { node: 'b2' }, consumers: [web({ tolerations: [DEDICATED] })] },
    'b2',
  ],
  [
    'goes to a node that the flags tolerate, if there is no workload',
    { destination: { node: 'b2' }, consumers: [], tolerations: [DEDICATED] },
    'b2',
  ],
  [
    "keeps away from the workload's rivals",
    { consumers: [web({ affinity: { podAntiAffinity: rule(HOST) } })], others: [podOn('a1')] },
    'a2',
  ],
  [
    "keeps with the workload's partners",
    { consumers: [web({ affinity: { podAffinity: rule(ZONE) } })], others: [podOn('b2')] },
    'b1',
  ],
  ["keeps with the pod's other volumes", { consumers: [web({}, [tiedTo(HOST, 'a2')])] }, 'a2'],
  [
    'suits every workload',
    { consumers: [web({ nodeSelector: { disk: 'ssd' } }), web({ nodeSelector: { [ZONE]: 'b' } })] },
    'b1',
  ],
])('the new volume %s', (_, change, names) => {
  const { nodes, placement } = placed(change) as never;
  expect(nodes.map(({ metadata }) => metadata.name).join(' ')).toBe(names);
  // The scheduler goes by the placement alone.
  for (const each of nodes) expect(isWithin(each, placement.reach)).toBe(true);
});

test('the scheduler is kept from leaving the zone, and is asked for the node of the running pod', () => {
  const { placement } = placed({ users: [podOn('a2')] }) as never;
  expect([isWithin(NODES[2] as never, placement.reach), placement.node]).toEqual([false, 'a2']);
});

test.each([
  [
    { destination: { node: 'b1' }, consumers: [web({ nodeSelector: { [ZONE]: 'a' } })] },
    'the name b1 and Deployment web',
  ],
  [
    { destination: { zone: 'b' }, consumers: [web({}, [tiedTo(ZONE, 'a')])] },
    'zone b and its other volume in-a',
  ],
  [{ destination: { node: 'a1' }, ...cordoned }, 'the name a1'],
  [{ destination: { node: 'b2' }, tolerations: [DEDICATED] }, 'the name b2'],
])('a place where the workload could not run is refused (%#)', (change, culprits) => {
  expect(placed(change)).toEqual({ problem: `no node that takes new pods suits ${culprits}` });
});

test('the copy tolerates a cordon only around all nodes that reach the old volume', () => {
  expect(taintsAround(tiedTo(HOST, 'a1') as never, cordoned.nodes as never)).toEqual([
    'node.kubernetes.io/unschedulable',
  ]);
  expect(taintsAround(tiedTo(ZONE, 'a') as never, cordoned.nodes as never)).toEqual([]);
});

test('a driver that mounts a volume only once makes a move offline, unless its class shares it', () => {
  const volume = { spec: { csi: { driver: 'zfs.csi.openebs.io' } } } as never;
  expect(whyNoSecondMount({}, volume, undefined)).toContain('one pod only');
  expect(whyNoSecondMount({}, volume, { parameters: { shared: 'yes' } } as never)).toBeUndefined();
});
