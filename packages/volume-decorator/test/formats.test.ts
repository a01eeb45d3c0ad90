import { describe, expect, jest, test } from '@jest/globals';
import { Gi } from '@stowage/kubelet-stats/test/summaries.ts';
import type { PersistentVolume } from '@stowage/reconcile';
import fc from 'fast-check';
import widthOf from 'fast-string-width';
import type { Usage } from '../src/api.ts';
import { NOT_MOUNTED } from '../src/decisions/usage.ts';
import { asUnclaimed } from '../src/facts/unclaimed.ts';
import { asCsv } from '../src/report/formats/csv.ts';
import { asJson } from '../src/report/formats/json.ts';
import { asText } from '../src/report/formats/text.ts';
import { startProgress } from '../src/report/progress.ts';
import { select, type Choice, type Report } from '../src/report/report.ts';
import { claim, controlledBy, day, judge, meta, NOW, pod } from './claim-facts.ts';
import { podSpec } from './manifests.ts';

const ESCAPE = '\u001b';
const PAGE = { wide: false, columns: 100, colour: false };
const home = (user: string) => ({ annotations: { 'stowage.dev/pool': 'homes', 'stowage.dev/user': user } });

const unclaimed = (phase: string, metadata = {}, spec: PersistentVolume['spec'] = {}) =>
  asUnclaimed({
    metadata: meta('pv', metadata),
    spec: {
      capacity: { storage: '5Gi' },
      storageClassName: 'fast',
      persistentVolumeReclaimPolicy: 'Retain',
      claimRef: { namespace: 'shop', name: 'old', uid: 'uid-old' },
      ...spec,
    },
    status: { phase, message: 'refused', lastPhaseTransitionTime: day(15) },
  });

const volume = (name: string, metadata = {}) => ({
  name,
  creationTimestamp: day(1),
  ...unclaimed('Released', metadata)!,
});

const filled = (gibibytes: number, percent: number): Usage => ({
  time: NOW,
  usedBytes: (gibibytes * Gi * percent) / 100,
  availableBytes: (gibibytes * Gi * (100 - percent)) / 100,
});

/** A claim of this size, with a pod of `user` or else idle since a day. */
function entry(name: string, gibibytes: number, usage: Usage, user: string | number, namespace = 'shop') {
  const conditions =
    typeof user === 'number' ? [{ type: 'Unused', status: 'True', lastTransitionTime: day(user) }] : [];
  const subject = claim({
    metadata: meta(name, { namespace }),
    status: { capacity: { storage: `${gibibytes}Gi` }, conditions },
  });
  const metadata = meta('p', { namespace, ...controlledBy('apps/v1', 'Deployment', String(user)) });
  const pods =
    typeof user === 'string' ? [pod('p', 'a', { metadata, spec: podSpec(name, { nodeName: 'a' }) })] : [];
  return { claim: subject, status: judge({ claim: subject, pods }, undefined, NOW, usage) };
}

const reportOf = (parts: Partial<Report>): Report => ({
  ...{ time: NOW, namespace: undefined, usageSource: 'kubelet', claims: [], volumes: [], notes: [] },
  moves: [],
  ...parts,
});

const shop = reportOf({
  claims: [
    entry('cache', 1, { reason: 'Unreachable', message: 'Node a is down.' }, 'web'),
    entry('exports', 100, { ...filled(100, 25), ...NOT_MOUNTED }, 10),
    entry('orders', 10, filled(10, 95), 'db'),
    entry('trial', 2, NOT_MOUNTED, 2),
  ],
  volumes: [volume('home-1', home('student'))],
  notes: ['You may not list cronjobs.'],
});

test.each<[string, string | undefined, ReturnType<typeof unclaimed>]>([
  ['Retained', undefined, unclaimed('Released')],
  ['ParkedHome', 'user student, pool homes', unclaimed('Released', home('student'))],
  [
    'MigratedFrom',
    undefined,
    unclaimed('Released', { ...home('student'), labels: { 'stowage.dev/migrated-from': '' } }),
  ],
  ['Recreated', undefined, unclaimed('Released', { labels: { 'stowage.dev/retained-by': 'Recreate' } })],
  [
    'Reclaiming',
    undefined,
    unclaimed('Released', home('student'), { persistentVolumeReclaimPolicy: 'Delete' }),
  ],
  ['Retained', 'by Migrate', unclaimed('Released', { labels: { 'stowage.dev/retained-by': 'Migrate' } })],
  ['ReclaimFailed', 'refused', unclaimed('Failed')],
  [
    'Deleting',
    'example.org/hold',
    unclaimed('Released', { deletionTimestamp: NOW, finalizers: ['example.org/hold'] }),
  ],
  [
    'Reserved',
    'for shop/next',
    unclaimed('Available', {}, { claimRef: { namespace: 'shop', name: 'next' } }),
  ],
  ['Available', undefined, unclaimed('Available', {}, { claimRef: undefined })],
])('a volume without a claim can be %s', (reason, detail, found) => {
  expect([found?.reason, found?.detail]).toEqual([reason, detail]);
});

test('a bound volume is not unclaimed, and one that was parked before any claim has no former claim', () => {
  expect(unclaimed('Bound', home('student'))).toBeUndefined();
  const claimRef = { namespace: 'stowage', name: 'parked', uid: '00000000-0000-0000-0000-000000000000' };
  expect(unclaimed('Released', {}, { claimRef })).toMatchObject({ formerClaim: undefined });
});

test.each<[Partial<Choice>, string]>([
  [{}, 'cache exports orders trial home-1'],
  [{ sortBy: 'size' }, 'exports orders trial cache home-1'],
  [{ sortBy: 'used' }, 'exports orders cache trial home-1'],
  [{ sortBy: 'percent' }, 'orders exports cache trial home-1'],
  [{ sortBy: 'idle' }, 'trial exports cache orders home-1'],
  [{ unused: true }, 'exports trial home-1'],
  [{ nearlyFull: true }, 'orders'],
  [{ nearlyFull: true, unused: true }, ''],
])('%j shows "%s"', (choice, names) => {
  const { claims, volumes } = select(shop, { unused: false, nearlyFull: false, sortBy: 'name', ...choice });
  expect([...claims.map(({ claim }) => claim.metadata), ...volumes].map(({ name }) => name).join(' ')).toBe(
    names,
  );
});

test('the filter for nearly full claims owns up to those that it could not measure', () => {
  const { notes } = select(shop, { unused: false, nearlyFull: true, sortBy: 'name' });
  expect(notes.at(-1)).toContain('1 of the mounted claims (Unreachable)');
});

describe('the table', () => {
  test('is followed by findings, unclaimed volumes, the total and notes', () => {
    expect(`\n${asText(shop, PAGE)}`).toBe(`
NAMESPACE  NAME     STATE         USED BY      SIZE  USAGE                 IDLE
shop       cache    InUse         deploy/web    1Gi  Unreachable              -
shop       exports  Unreferenced  -           100Gi  ██░░░░░░  25%  25Gi*   10d
shop       orders   InUse         deploy/db    10Gi  ████████  95% 9.5Gi      -
shop       trial    Unreferenced  -             2Gi  NotMounted             18d
  * is the last sample that the controller stored.
  Unreachable: Node a is down.

FINDINGS
shop/orders: NearlyFull
  The volume is 95% full, with 512Mi left. Delete data, or raise spec.resources.requests.storage.

VOLUME WITHOUT A CLAIM  SIZE  CLASS  FORMER CLAIM  AGE  WHY KEPT
home-1                   5Gi  fast   shop/old      19d  ParkedHome
  ParkedHome: a user's home, which userdata-volumes keeps until they return.

Unused capacity: 107Gi (102Gi Unreferenced, 5Gi without a claim)

You may not list cronjobs.`);
  });

  test('says so when there is nothing', () => {
    expect(asText(reportOf({ namespace: 'shop' }), PAGE)).toBe('No claims found in namespace shop.');
  });

  test('differs in colour by its escapes alone', () => {
    const coloured = asText(shop, { ...PAGE, colour: true });
    expect(coloured).toContain(`${ESCAPE}[31m████████`);
    expect(coloured.replaceAll(new RegExp(`${ESCAPE}\\[\\d+m`, 'g'), '')).toBe(asText(shop, PAGE));
  });

  test('lines up wide and combining characters', () => {
    const claims = ['倉庫', 'cafe\u0301', '🚚🚚', 'four'].map((user) => entry('data', 1, NOT_MOUNTED, user));
    const rows = asText(reportOf({ claims }), PAGE).split('\n').slice(1, 5);
    expect(rows.map((row) => /deploy\/\S+( +)1Gi/.exec(row)?.[1])).toEqual(Array(4).fill('   '));
  });

  test('cuts the middle of a long name, unless it is wide', () => {
    const name = `data-${'x'.repeat(200)}-17`;
    const report = reportOf({ claims: [entry(name, 1, NOT_MOUNTED, 'web')] });
    expect(asText(report, PAGE)).toMatch(/ data-x+…x+-17 /);
    expect(asText(report, { ...PAGE, wide: true })).toContain(name);
  });

  test('fits its page whatever the names, and no format lets them drive a terminal', () => {
    const text = fc.string({
      unit: fc.constantFrom(...'a- 倉🚚\u0301\n\u001b\u009b\u202e'),
      maxLength: 260,
      size: 'max',
    });
    const property = fc.property(text, text, text, (name, user, namespace) => {
      const report = reportOf({
        claims: [
          entry(name, 999, { ...filled(999, 100), reason: 'Unreachable', message: user }, user, namespace),
          entry('b', 1, NOT_MOUNTED, 1),
        ],
        volumes: [{ ...volume(name, home(user)), storageClass: namespace, formerClaim: name }],
      });
      const table = asText(report, PAGE);
      expect(table.split('\n').filter((line) => widthOf(line) > 100)).toEqual([]);
      const all = [table, asText(report, { ...PAGE, wide: true }), asJson(report), asCsv(report)].join('');
      expect(all.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
      expect(JSON.parse(asJson(report)).claims[0].workloads[0].name).toBe(user);
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

describe('CSV', () => {
  test('has a row for each claim and volume, with plain numbers, and nothing where a figure is unknown', () => {
    const [header, cache, , orders, , parked] = asCsv(shop).split('\n');
    const fields = (row = '') =>
      Object.fromEntries(header!.split(',').map((name, i) => [name, row.split(',')[i]]));
    expect(fields(cache)).toMatchObject({ name: 'cache', usedBytes: '', usageReason: 'Unreachable' });
    expect(fields(orders)).toMatchObject({
      capacityBytes: '10737418240',
      usedPercent: '95',
      workloads: 'Deployment/db',
    });
    expect(fields(parked)).toMatchObject({
      kind: 'PersistentVolume',
      state: 'ParkedHome',
      formerClaim: 'shop/old',
    });
    expect(asCsv(reportOf({}))).toBe(header);
  });

  test.each([
    ['=1+1', "'=1+1"],
    ['+1', "'+1"],
    ['-1', "'-1"],
    ['@SUM(A1)', "'@SUM(A1)"],
    [' =1+1', "'=1+1"],
    ['\t=1+1', '\\u0009=1+1'],
    ['a;=1+1', "a;'=1+1"],
    ['a,"b"\n=1', '"a,""b""\\u000a=1"'],
  ])('writes %j as %s', (detail, cell) => {
    const csv = asCsv(reportOf({ volumes: [{ ...volume('pv'), detail }] }));
    expect(csv.slice(-cell.length - 1)).toBe(`,${cell}`);
  });
});

test('progress shows only on a terminal and after a wait, and leaves no trace', () => {
  jest.useFakeTimers();
  const term = jest.replaceProperty(process, 'env', { TERM: 'xterm' });
  const written = (isTTY: boolean, ms: number) => {
    const write = jest.fn(() => true);
    const progress = startProgress({ isTTY, write });
    progress.show('Read 7 objects');
    jest.advanceTimersByTime(ms);
    progress.end();
    return write.mock.calls.join('').replaceAll(`\r${ESCAPE}[K`, '<clear>');
  };
  expect([written(true, 5000), written(true, 100), written(false, 5000)]).toEqual([
    '<clear>Read 7 objects...<clear>',
    '',
    '',
  ]);
  term.restore();
  jest.useRealTimers();
});
