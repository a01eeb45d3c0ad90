import { expect, test } from '@jest/globals';
import { periodFlag } from '../src/commands/flags.ts';
import { isIdleFor } from '../src/commands/rows.ts';
import { erasureOf } from '../src/core/closing.ts';
import { homeOf } from '../src/core/home.ts';
import {
  givenNow,
  GROWING_FROM,
  homeAnnotations,
  keyFor,
  LAST_GIVEN,
  LAST_USED,
  OWN_SIZE,
  PURGE_AFTER,
  PURGE_UID,
  REQUESTED_SIZE,
  WANTED_SIZE,
} from '../src/core/keys.ts';
import { quantityOf } from '../src/core/sizes.ts';
import { nextStep } from '../src/core/steps.ts';
import { censusOf } from '../src/pools/census.ts';

const alpha = { pool: 'homes', user: 'alpha' };
const [PAST, FUTURE] = ['2020-01-01T00:00:00Z', '2200-01-01T00:00:00Z'];
const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';

const volumeWith = (notes: object, claimName = 'parked:home') => ({
  metadata: {
    ...{ name: 'volume', uid: 'uid', creationTimestamp: PAST },
    annotations: JSON.parse(JSON.stringify({ ...homeAnnotations(alpha), [PROVISIONED_BY]: 'a', ...notes })),
  },
  spec: {
    capacity: { storage: '2Gi' },
    persistentVolumeReclaimPolicy: 'Retain',
    claimRef: { namespace: 'here', name: claimName, uid: 'claim' },
    hostPath: { path: '/homes/alpha' },
  },
});
const receipt = { metadata: { creationTimestamp: PAST }, spec: { ...alpha, volumeName: 'volume' } };

function homeWith(notes: object, more = {}, others = []) {
  const volumes = [volumeWith(notes)];
  return homeOf({
    ...{ key: keyFor(alpha), requesters: [], claims: [], sameStorage: [], namespaces: [], pods: [] },
    ...{ volumes, receipt, erasure: erasureOf(volumes, { list: () => others }), ...more },
  });
}

const due = { [PURGE_AFTER]: PAST, [PURGE_UID]: 'uid' };

test('a closed home whose time has come loses its receipt, and then its volume', () => {
  const steps = [homeWith(due), homeWith(due, { receipt: undefined })].map(nextStep);
  expect(steps.map((step) => step?.action)).toEqual(['deleteReceipt', 'eraseVolume']);
});

const inner = { metadata: { name: 'inner' }, spec: { hostPath: { path: '/homes/alpha/inner' } } };
const claim = {
  metadata: { namespace: 'here', name: 'home', uid: 'claim', annotations: homeAnnotations(alpha) },
};
const pod = {
  metadata: { namespace: 'here', name: 'pod' },
  nodeName: 'node',
  mounts: [{ claimName: 'home' }],
};

test.each([
  ['before its time', homeWith({ ...due, [PURGE_AFTER]: FUTURE })],
  ['once it has been restored', homeWith({ ...due, [PURGE_UID]: 'former' })],
  ['if its time is no timestamp', homeWith({ ...due, [PURGE_AFTER]: '12' })],
  ['if it was made by hand', homeWith({ ...due, [PROVISIONED_BY]: undefined })],
  ["if it holds another volume's files", homeWith(due, {}, [inner])],
  ['while kvdi may be moving it', homeWith(due, { contested: true })],
  [
    'while a pod has it',
    homeWith(due, {
      volumes: [volumeWith({ ...due, [LAST_USED]: 'now' }, 'home')],
      claims: [{ ...claim, spec: { volumeName: 'volume' } }],
      pods: [pod],
    }),
  ],
])('a closed home stays closed, and whole, %s', (_, home) => {
  expect([home.obstacle?.reason, nextStep(home)]).toEqual(['Closed', undefined]);
});

test.each([
  ['that a pod left long ago', true, homeWith({ [LAST_USED]: PAST })],
  ['that no pod has had since it came long ago', true, homeWith({ [LAST_GIVEN]: PAST })],
  ['that was given to its user just now', false, homeWith({ [LAST_USED]: PAST, ...givenNow() })],
  ['that was used just now', false, homeWith({ [LAST_USED]: new Date().toISOString(), [LAST_GIVEN]: PAST })],
  ['of which only its old receipt is known', false, homeWith({})],
  ['that is closed', true, homeWith({ [LAST_USED]: PAST, ...due })],
  ['that is closed and restored', false, homeWith({ [LAST_USED]: PAST, ...due, [PURGE_UID]: 'former' })],
  ['whose last use the controller has yet to note', false, homeWith({ [LAST_USED]: 'now' })],
  ['that is lost', false, homeWith({}, { volumes: [] })],
])('a home %s has been idle for a day: %s', (_, idle, home) => {
  expect(isIdleFor(home, 86_400)).toBe(idle);
});

const growing = { [REQUESTED_SIZE]: '2Gi', [GROWING_FROM]: '1Gi' };

test.each([
  ['parked', volumeWith({}), '2Gi', { parked: 1 }],
  ['smaller than the template', volumeWith({}), '3Gi', { parked: 1, tooSmall: 1 }],
  ['as small as its request says', volumeWith({ [OWN_SIZE]: 'true' }), '3Gi', { parked: 1 }],
  ['smaller than it was granted', volumeWith({ [WANTED_SIZE]: '3Gi' }), '1Gi', { parked: 1, tooSmall: 1 }],
  [
    'growing under a pod',
    volumeWith({ ...growing, [LAST_USED]: 'now' }, 'home'),
    '2Gi',
    { inUse: 1, growing: 1 },
  ],
  ['parked in mid-growth', volumeWith(growing), '1Gi', { parked: 1, tooSmall: 1 }],
  ['refused its growth', volumeWith(growing, 'refused'), '1Gi', { tooSmall: 1 }],
  ['closed', volumeWith(due), '3Gi', { closed: 1 }],
])('a pool counts a home that is %s', (_, volume, size, counts) => {
  expect(censusOf([volume], size, ({ spec }) => spec?.claimRef?.name === 'refused').status).toEqual({
    ...{ homes: 1, inUse: 0, parked: 0, growing: 0, tooSmall: 0, closed: 0, totalSize: '2Gi' },
    ...counts,
  });
});

test('a total is a quantity that is never too small', () => {
  expect([0n, 1n, 1536n << 20n, 5n << 40n, 1n << 61n].map(quantityOf)).toEqual([
    '0',
    '1Mi',
    '1536Mi',
    '5Ti',
    '2048Pi',
  ]);
});

test('a period is a day or more, and has no minutes that could be meant as months', () => {
  const { parse } = periodFlag('');
  expect(['2d', ' 2D ', '48h'].map(parse)).toEqual([172_800, 172_800, 172_800]);
  for (const slip of ['90', '6m', '365s', '1m15d', '0d', '']) expect(() => parse(slip)).toThrow('as in 90d');
});
