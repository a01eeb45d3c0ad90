import { expect, test } from '@jest/globals';
import { claimSpec } from '@stowage/claims/test/site.ts';
import type { Nuxeo } from '../src/api.ts';
import { entriesOf } from '../src/entries.ts';
import { warningsFor } from '../src/warnings.ts';
import { binaries, data, mounted } from './fixtures.ts';

const FIELD = 'spec.nodeSets[0].storage[0]';
const nuxeoWith = (...nodeSets) => ({ metadata: {}, spec: { nodeSets } }) as Nuxeo;
const meaningOf = (entry) => entriesOf(nuxeoWith({ storage: [entry] }))[0]![0];

test.each([
  ['Binaries', 'binaries-pvc'],
  ['TransientStore', 'transientstore-pvc'],
  ['Connect', 'connect-pvc'],
  ['Data', 'data-pvc'],
  ['NuxeoTmp', 'nuxeotmp-pvc'],
])('a default %s entry yields %s', (storageType, name) => {
  expect(meaningOf({ storageType, size: '10M' })).toEqual({
    type: 'wanted',
    claim: { name, field: FIELD, spec: claimSpec('10M') },
  });
});

test.each([
  { volumeClaimTemplate: {} },
  { volumeClaimTemplate: { metadata: { creationTimestamp: null }, spec: { resources: {} }, status: {} } },
  { volumeSource: {} },
  { volumeSource: { emptyDir: null } },
])('%j counts as unset', (fields) => {
  expect(meaningOf({ ...binaries(), ...fields })).toEqual(meaningOf(binaries()));
});

test('a template goes before a volume source, and that before the size', () => {
  const volumeSource = { emptyDir: {} };
  expect(meaningOf({ ...data('2Gi'), volumeSource })).toMatchObject({
    type: 'wanted',
    claim: { name: 'data', spec: claimSpec('2Gi') },
  });
  expect(meaningOf({ ...binaries('10GB'), volumeSource })).toEqual({ type: 'none' });
  expect(meaningOf(mounted('theirs'))).toEqual({ type: 'mounted', claim: { name: 'theirs' } });
});

test.each([
  ['size is required', 'binaries-pvc', binaries('')],
  ['size is "-1Gi", but must be more than zero', 'binaries-pvc', binaries('-1Gi')],
  ['volumeClaimTemplate.spec.resources.requests.storage is "10GB"', 'data', data('10GB')],
  ['volumeClaimTemplate.spec.resources.requests.storage is required', 'data', data('', { resources: {} })],
  [
    'volumeClaimTemplate.spec.resources.limits.storage is "lots"',
    'data',
    data('', { resources: { requests: { storage: 1 }, limits: { storage: 'lots' } } }),
  ],
  ['volumeClaimTemplate.spec.accessModes is required', 'data', data('1Gi', { accessModes: [] })],
  [
    'volumeClaimTemplate.metadata.name is required',
    undefined,
    { ...binaries(), volumeClaimTemplate: { spec: { storageClassName: '' } } },
  ],
  [
    'volumeSource.persistentVolumeClaim.claimName is required',
    undefined,
    { ...binaries(), volumeSource: { persistentVolumeClaim: { name: 'x' } } },
  ],
])('an entry is invalid if %s', (problem, name, entry) => {
  expect(meaningOf(entry)).toEqual({
    type: 'invalid',
    claim: { name, problem: expect.stringContaining(`${FIELD}.${problem}`) },
  });
});

test.each([
  ['one replica', [], 'ReadWriteOnce', [{ replicas: 1, storage: [binaries()] }]],
  ['two replicas', ['SharedClaim'], 'ReadWriteOnce', [{ replicas: 2, storage: [mounted('theirs')] }]],
  [
    'two node sets',
    ['SharedClaim'],
    'ReadWriteOncePod',
    [{ storage: [binaries()] }, { storage: [binaries()] }],
  ],
  ['a claim for many nodes', [], 'ReadWriteMany', [{ replicas: 2, storage: [binaries()] }]],
  ['one type twice', ['RepeatedStorageType'], 'ReadWriteOnce', [{ storage: [binaries(), binaries()] }]],
])('%s: the warnings are %j', (_, reasons, mode, nodeSets) => {
  expect(warningsFor(nuxeoWith(...nodeSets), () => [mode]).map(({ reason }) => reason)).toEqual(reasons);
});
