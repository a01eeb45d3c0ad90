import { describe, expect, test } from '@jest/globals';
import type { KubeObject } from '@stowage/reconcile';
import { differences, fingerprint } from '../src/core/spec.ts';
import { claimPolicyOf, outcomeOfClaims, type ClaimReport } from '../src/index.ts';
import { immutableChanges } from '../src/owned/assess.ts';
import { mergeByName } from '../src/owned/wanted.ts';

const sized = (storage: string, more = {}) => ({ resources: { requests: { storage } }, ...more });

describe('specs', () => {
  test.each([
    [{}, { storageClassName: 'default', volumeName: 'pv-1', volumeMode: 'Filesystem' }],
    [{ volumeMode: 'Filesystem', storageClassName: '' }, {}],
    [{ accessModes: ['A', 'B', 'A'] }, { accessModes: ['B', 'A'] }],
    [
      { selector: { matchLabels: { a: '1', b: '2' }, matchExpressions: [] } },
      { selector: { matchLabels: { b: '2', a: '1' } } },
    ],
    [
      { dataSource: { apiGroup: '', kind: 'K', name: 'n' } },
      { dataSource: { name: 'n', kind: 'K', apiGroup: null } },
    ],
    [{ resources: { limits: { storage: '1024Mi' } } }, { resources: { limits: { storage: '1Gi' } } }],
  ])('%j is met by %j', (wanted, actual) => {
    expect(differences(wanted, actual)).toEqual([]);
  });

  test.each([
    ['storageClassName', { storageClassName: '' }, { storageClassName: 'default' }],
    ['accessModes', { accessModes: ['A'] }, { accessModes: ['A', 'B'] }],
    ['volumeMode', {}, { volumeMode: 'Block' }],
    ['volumeName', { volumeName: 'pv-2' }, { volumeName: 'pv-1' }],
    ['selector', { selector: { matchLabels: { a: '1' } } }, {}],
    ['selector', { selector: { matchLabels: { a: '' } } }, { selector: { matchLabels: { b: '' } } }],
    ['dataSource', { dataSource: { kind: 'K', name: 'new' } }, { dataSource: { kind: 'K', name: 'old' } }],
    ['dataSourceRef', { dataSourceRef: { kind: 'K', name: 'n' } }, {}],
    [
      'resources.limits.storage',
      { resources: { limits: { storage: '1G' } } },
      { resources: { limits: { storage: '1Gi' } } },
    ],
  ])('a change of %s is noticed', (field, wanted, actual) => {
    expect(differences(wanted, actual).map((difference) => difference.field)).toEqual([field]);
  });

  test('a class is the same whether the field or the beta annotation names it', () => {
    const annotations = { 'volume.beta.kubernetes.io/storage-class': 'fast' };
    const claim = { metadata: { annotations }, spec: sized('1Gi') };
    const changesTo = (storageClassName) =>
      immutableChanges(claim as never, { spec: sized('1Gi', { storageClassName }) } as never, undefined);
    expect(changesTo('fast')).toEqual([]);
    expect(changesTo('')).toEqual(['storageClassName from "fast" to none']);
  });

  test('the fingerprint that is stored on claims ignores spelling, and stays the same across releases', () => {
    expect(fingerprint(sized('1024Mi', { volumeMode: 'Filesystem' }))).toBe(fingerprint(sized('1Gi')));
    expect(fingerprint(sized('1G'))).not.toBe(fingerprint(sized('1Gi')));
    expect(fingerprint(sized('1Gi', { accessModes: ['ReadWriteOnce'], storageClassName: 'fast' }))).toBe(
      '6deb4d9d849deb75',
    );
  });
});

describe('entries of one name', () => {
  const entry = (field: string, size: string, more = {}) => ({
    name: 'data',
    field,
    spec: sized(size),
    ...more,
  });

  test('share the largest size and all labels', () => {
    const entries = [
      entry('a', '1G', { labels: { a: '1' } }),
      entry('b', '1Gi'),
      entry('c', '1M', { labels: { constructor: '2' } }),
    ];
    expect(mergeByName(entries)).toEqual({
      wanted: [{ ...entry('b', '1Gi'), labels: { a: '1', constructor: '2' }, annotations: {} }],
      invalid: [],
    });
  });

  test('yield no claim if they disagree on anything else', () => {
    const other = { labels: { tier: 'b' }, spec: sized('1Gi', { storageClassName: 'fast' }) };
    expect(mergeByName([entry('a', '1Gi', { labels: { tier: 'a' } }), entry('b', '1Gi', other)])).toEqual({
      wanted: [],
      invalid: [
        { name: 'data', problem: expect.stringMatching(/^a and b .* storageClassName, labels.tier$/) },
      ],
    });
  });

  test('are not held up by one with a bad size', () => {
    expect(mergeByName([entry('a', '10GB'), entry('b', '1Gi')])).toMatchObject({
      wanted: [{ field: 'b' }],
      invalid: [{ name: 'data', problem: expect.stringContaining('The size of a is "10GB"') }],
    });
  });
});

test.each([
  [undefined, 'Retain', 0],
  ['Delete', 'Delete', 0],
  [' delete\n', 'Delete', 0],
  ['', 'Retain', 1],
  ['Recreate', 'Retain', 1],
])('the policy %j means %s', (value, unwantedClaims, problems) => {
  const read = claimPolicyOf({
    metadata: { annotations: { 'stowage.dev/unwanted-claims': value } },
  } as KubeObject);
  expect(read.policy).toEqual({ onImmutableChange: 'Report', unwantedClaims, evictForMoves: false });
  expect(read.problems).toHaveLength(problems);
});

test.each([
  [['Bound', 'Retained', 'Kept'], { state: 'ready', message: '' }],
  [['Bound', 'Growing'], { state: 'waiting', reason: 'Growing', afterMs: undefined }],
  [['Pending', 'Bound', 'NotOurs'], { state: 'stalled', reason: 'NotOurs', message: 'NotOurs. Pending' }],
  [['Refused'], { state: 'stalled', afterMs: 300_000 }],
  [['Invalid', 'Error'], { state: 'failed', message: 'Error. Invalid' }],
])('the worst of %j decides the outcome', (states, outcome) => {
  expect(outcomeOfClaims(states.map((state) => ({ state, message: state }) as ClaimReport))).toMatchObject(
    outcome,
  );
});
