import { expect, test } from '@jest/globals';
import type { ObjectMeta, PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { UserVolumeRequest } from '../src/api.ts';
import { zoneOf } from '../src/core/answer.ts';
import { metadataDue } from '../src/core/claim-metadata.ts';
import type { Facts } from '../src/core/facts.ts';
import { homeOf } from '../src/core/home.ts';
import { AWAITS_VOLUME, FIRST_VOLUME, homeAnnotations, keyFor, receiptName } from '../src/core/keys.ts';
import { poolProblem, type Pool } from '../src/core/pool.ts';
import { nextStep } from '../src/core/steps.ts';
import { template } from './fixtures.ts';

const alpha = { pool: 'homes', user: 'alpha' };
const pool: Pool = { claimTemplate: template, namespaceSelector: {}, namespacesField: '' };
const snapshot = { apiGroup: 'snapshot.storage.k8s.io', kind: 'VolumeSnapshot', name: 'seed' };

const meta = (name: string, more: Partial<ObjectMeta> = {}) => ({
  ...{ name, uid: name, resourceVersion: '1', creationTimestamp: '' },
  ...more,
});

/** A marked claim has a volume, and its request has the finalizer but has not been told the claim's UID. */
function afterCrash(spec: PersistentVolumeClaim['spec'], more: Partial<Facts> = {}, volumeMarks = {}) {
  const claim = { namespace: 'here', name: 'home' };
  const metadata = meta('home', {
    ...claim,
    finalizers: [FIRST_VOLUME],
    annotations: homeAnnotations(alpha),
  });
  return homeOf({
    ...{ key: keyFor(alpha), pool, refusal: undefined, receipt: undefined, pods: [], classes: [] },
    sameStorage: [],
    namespaces: [{ metadata: meta('here') }],
    requesters: [
      { kind: UserVolumeRequest, object: { metadata }, claim, size: undefined, claimUID: undefined },
    ],
    claims: [{ metadata, spec }],
    volumes: [
      { metadata: meta('volume', { annotations: volumeMarks }), spec: { claimRef: { uid: 'home' } } },
    ],
    ...more,
  });
}

test.each([
  ['a plain claim', afterCrash({})],
  ['a restored claim, which names it', afterCrash({ volumeName: 'volume' })],
  ['a plain claim whose pool is gone', afterCrash({}, { pool: undefined })],
  [
    "a claim with the template's data source",
    afterCrash(
      { dataSource: snapshot, dataSourceRef: snapshot },
      { pool: { ...pool, claimTemplate: { ...template, dataSource: snapshot } } },
    ),
  ],
])('the volume of %s is recorded', (_, home) => {
  expect(nextStep(home)?.action).toBe('recordVolume');
});

test.each([
  [
    'names a free one',
    afterCrash({ volumeName: 'volume' }, {}, { 'pv.kubernetes.io/bound-by-controller': 'yes' }),
  ],
  ['selects it', afterCrash({ selector: { matchLabels: { disk: 'mine' } } })],
  ['fills it', afterCrash({ dataSource: snapshot })],
  ['nobody asked for', afterCrash({}, { requesters: [] })],
  ["got another user's", afterCrash({}, {}, homeAnnotations({ ...alpha, user: 'beta' }))],
])('a volume is not recorded for a claim that %s', (_, home) => {
  expect([undefined, 'removeRequesterFinalizer', 'removeClaimFinalizer']).toContain(nextStep(home)?.action);
});

test.each([
  ['retained before its claim goes', 'Delete', { uid: 'home' }, 'retainVolume'],
  ['not parked', 'Retain', undefined, 'writeReceipt'],
])('a volume that another controller may be moving is %s', (_, policy, claimRef, action) => {
  const metadata = meta('volume', { annotations: homeAnnotations(alpha) });
  const volumes = [{ metadata, spec: { persistentVolumeReclaimPolicy: policy, claimRef } }];
  expect(nextStep(afterCrash({}, { volumes, requesters: [], contested: true }))?.action).toBe(action);
});

test.each([
  ['Released', undefined],
  ['Bound', { [AWAITS_VOLUME]: null }],
])('a returning claim is written to once the binder has seen its volume: %s', (phase, annotations) => {
  const claim = {
    metadata: meta('home', { annotations: { ...homeAnnotations(alpha), [AWAITS_VOLUME]: 'true' } }),
  };
  const volume = { metadata: meta('volume'), spec: { claimRef: { uid: 'home' } }, status: { phase } };
  expect(metadataDue(afterCrash({}, { claims: [claim], volumes: [volume] }), claim)?.annotations).toEqual(
    annotations,
  );
});

test.each<[string, Partial<Pool>]>([
  ['spec.claimTemplate.accessModes', { claimTemplate: { ...template, accessModes: [] } }],
  ['storage is required', { claimTemplate: { ...template, resources: {} } }],
  ['storage is "10GB"', { claimTemplate: { ...template, resources: { requests: { storage: '10GB' } } } }],
  ['spec.maxSize is "big"', { maxSize: 'big' }],
  ['spec.maxSize of 1G', { maxSize: '1G' }],
  ['spec.namespaceSelector', { namespaceSelector: { matchExpressions: [{ key: 'a', operator: 'NotIn' }] } }],
])('a flawed pool is reported with: %s', (words, flaw) => {
  expect(poolProblem({ ...pool, ...flaw })).toContain(words);
});

test("zones are read from a driver's own topology key", () => {
  const matchExpressions = [
    { key: 'topology.ebs.csi.aws.com/zone', operator: 'In', values: ['b', 'a'] },
    { key: 'kubernetes.io/hostname', operator: 'In', values: ['node'] },
  ];
  const spec: PersistentVolume['spec'] = {
    nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
  };
  expect(zoneOf({ metadata: meta('volume'), spec })).toBe('a,b');
});

test('receipts keep the names under which they were stored', () => {
  expect(receiptName(keyFor(alpha))).toBe('63b4dbf84ca6dc54585f852d5165b4db');
});
