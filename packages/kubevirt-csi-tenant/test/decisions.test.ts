import { expect, test } from '@jest/globals';
import { rbacFor } from '@stowage/reconcile';
import fc from 'fast-check';
import { affinityFor } from '../src/affinity.ts';
import { resolveConflicts } from '../src/classes/conflicts.ts';
import { storageClasses } from '../src/classes/storage.ts';
import { podSpecFor } from '../src/driver/daemon-set.ts';
import { healthOf, rolloutOf, unpreparedNodes } from '../src/driver/health.ts';
import { parseRegistry, problemsOf } from '../src/driver/options.ts';
import { service } from '../src/service.ts';
import { operator } from './support.ts';

const object = (metadata = {}, rest = {}) => ({
  metadata: {
    name: 'a',
    uid: '',
    resourceVersion: '',
    creationTimestamp: '2026-01-02T00:00:00Z',
    ...metadata,
  },
  ...rest,
});
const entriesOf = (...entries: object[]) =>
  storageClasses.entriesOf(object({}, { spec: { storageClasses: entries } }));
const entryOf = (fields: object) => entriesOf({ infraStorageClassName: 'fast', ...fields })[0]!;

test('an empty field means the same as an absent one', () => {
  expect(entryOf({ name: '', bus: '', reclaimPolicy: '', volumeBindingMode: '', zones: [] })).toEqual(
    entryOf({}),
  );
});

test.each([
  [{ infraStorageClassName: '' }, 'infraStorageClassName is not a valid name'],
  [{ infraStorageClassName: 'a'.repeat(250) }, 'infraStorageClassName is too long'],
  [{ name: 'Fast' }, 'name is not a valid name'],
  [{ volumeBindingMode: 'Later' }, 'volumeBindingMode must be'],
  [{ labels: { 'a,b': 'c' } }, 'labels has an invalid label'],
  [{ labels: { 'example.org/a': 'no spaces' } }, 'labels has an invalid label'],
])('a bad entry names its field (%#)', (fields, problem) => {
  expect(entryOf(fields).problems).toEqual([expect.stringContaining(`spec.storageClasses[0].${problem}`)]);
});

test('zones and regions are alternatives, with a warning, unless the entry decides', () => {
  const shape = (combineTopologies?: boolean) => {
    const { manifest, warnings } = entryOf({ zones: ['z'], regions: ['r'], combineTopologies });
    return [manifest.allowedTopologies!.map((term) => term.matchLabelExpressions!.length), warnings.length];
  };
  expect([shape(), shape(false), shape(true)]).toEqual([
    [[1, 1], 1],
    [[1, 1], 0],
    [[2], 0],
  ]);
});

test('any entries come to distinct classes with at most one default, which is written last', () => {
  const entry = fc.record({
    infraStorageClassName: fc.constantFrom('a', 'b', 'c', 'Bad'),
    isDefaultClass: fc.constantFrom(true, false, undefined),
  });
  fc.assert(
    fc.property(fc.array(entry), (entries) => {
      const sound = resolveConflicts(entriesOf(...entries)).filter(({ problems }) => problems.length === 0);
      const wanted = new Set(entries.map(({ infraStorageClassName }) => `kubevirt-${infraStorageClassName}`));
      wanted.delete('kubevirt-Bad');
      expect(sound.map(({ manifest }) => manifest.metadata.name).sort()).toEqual([...wanted].sort());
      expect(sound.slice(0, -1).filter(({ isDefault }) => isDefault)).toEqual([]);
    }),
    { seed: 1 },
  );
});

test('another registry replaces the host of the default images only', () => {
  const { containers } = podSpecFor(
    { registrar: { image: 'quay.io/mine:1' } },
    parseRegistry('mirror.example:5000/quay/'),
  );
  expect(containers.map(({ image }) => image)).toEqual([
    'mirror.example:5000/quay/kubermatic/kubevirt-csi-driver:v0.4.5',
    'quay.io/mine:1',
    'mirror.example:5000/quay/openshift/origin-csi-livenessprobe:4.20.0',
  ]);
  expect(parseRegistry('')).toBe('quay.io');
  expect(() => parseRegistry('https://mirror.example')).toThrow('without a scheme');
});

test.each([
  [{ imagePullPolicy: 'Sometimes' }, 'imagePullPolicy'],
  [{ kubeletDir: '/' }, 'kubeletDir'],
  [{ kubeletDir: '/var/..' }, 'kubeletDir'],
  [{ driver: { image: 'a b' } }, 'driver.image'],
  [{ registrar: { resources: { limits: { memory: '10GB' } } } }, 'registrar.resources.limits.memory'],
])('a bad plugin option names its field: %j', (options, field) => {
  expect(problemsOf(options)).toEqual([expect.stringContaining(`spec.nodePlugin.${field} `)]);
});

test('counts of an earlier generation are unknown, not current', () => {
  expect(
    rolloutOf(object({ generation: 2 }, { status: { observedGeneration: 1, desiredNumberScheduled: 0 } })),
  ).toBeUndefined();
});

test('a Node is not blamed if it names its machine by annotations, or if the plugin does not run there', () => {
  const annotations = {
    'csi.kubevirt.io/infra-vm-name': 'vm',
    'csi.kubevirt.io/infra-vm-namespace': 'infra',
  };
  expect(unpreparedNodes([object({ annotations })])).toBeUndefined();
  expect(unpreparedNodes([object()], { storage: 'yes' })).toBeUndefined();
  expect(unpreparedNodes([object()])).toContain('a (');
});

test('an affinity is never guessed from an empty label, or from a later Node of the same name', () => {
  const labels = { 'topology.kubernetes.io/zone': 'z', 'topology.kubernetes.io/region': '' };
  expect(affinityFor(object(), object({ labels }))!.required!.nodeSelectorTerms).toEqual([
    { matchExpressions: [{ key: 'topology.kubernetes.io/zone', operator: 'In', values: ['z'] }] },
  ]);
  expect(
    affinityFor(object(), object({ labels, creationTimestamp: '2026-01-03T00:00:00Z' })),
  ).toBeUndefined();
});

test('the permissions hold no escalate, bind or wildcard', () => {
  const rbac = JSON.stringify(rbacFor(operator()));
  expect(rbac).toContain('"clusterroles"');
  expect(rbac).not.toMatch(/"(escalate|bind|\*)"/);
});

test("an election contends for the Lease of Kubermatic's operator", () => {
  const values = { leaderElect: true } as Parameters<typeof service.operator>[1];
  expect(service.operator('stowage', values).leaderElection).toMatchObject({ name: '1ab14ea8.kubevirt.io' });
});

test.each([
  [2, 1, 'RollingOut'],
  [1, 2, 'RollingOut'],
  [2, 2, 'Ready'],
])('of 2 plugin pods, %i up to date and %i available is %s', (updated, available, reason) => {
  const namespace = { metadata: { name: 'kubevirt-csi-driver' } } as never;
  expect(healthOf({ desired: 2, updated, available }, namespace, undefined)).toMatchObject({ reason });
});
