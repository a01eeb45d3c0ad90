import { describe, expect, jest, test } from '@jest/globals';
import { clipped } from '@stowage/reconcile';
import fc from 'fast-check';
import widthOf from 'fast-string-width';
import { NOT_MOUNTED } from '../src/decisions/usage.ts';
import { asCsv } from '../src/report/formats/csv.ts';
import { asJson } from '../src/report/formats/json.ts';
import { asText } from '../src/report/formats/text.ts';
import { startProgress } from '../src/report/progress.ts';
import { select, type Choice } from '../src/report/select.ts';
import { groupingOf, totalsOf } from '../src/report/totals.ts';
import { NOW } from './claim-facts.ts';
import { entry, filled, home, reportOf, shop, unclaimed, volume } from './reports.ts';

const ESCAPE = '\u001b';
const PAGE = { wide: false, columns: 100, colour: false };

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
  [{ freeable: true }, 'exports trial'],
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
shop/orders: NearlyFull (warning)
  The volume is 95% full, with 512Mi left. It does not grow by itself. Delete data, or grow the
  claim.
    kubectl stowage grow orders -n shop --size 15Gi

VOLUME WITHOUT A CLAIM  SIZE  CLASS  FORMER CLAIM  AGE  WHY KEPT
home-1                   5Gi  fast   shop/old      19d  ParkedHome
  ParkedHome: a user's home, which userdata-volumes keeps until they return.

CAN GO         SIZE  IDLE  DELETING IT      SNAPSHOTS  HELM  DISK
shop/exports  100Gi   10d  erases the disk          0  -     vol-exports
shop/trial      2Gi   18d  erases the disk          0  -     vol-trial

Could be freed: 102Gi. Another 5Gi has no pod, but is needed or spare.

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
      expect(
        table.split('\n').filter((line) => widthOf(line) > 100 && !line.startsWith('    kubectl')),
      ).toEqual([]);
      const all = [table, asText(report, { ...PAGE, wide: true }), asJson(report), asCsv(report)].join('');
      expect(all.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
      expect(JSON.parse(asJson(report)).claims[0].workloads[0].name).toBe(clipped(user, 253));
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

describe('totals', () => {
  const Gi = 2 ** 30;
  const report = {
    ...shop,
    claims: [...shop.claims, entry('notes', 3, NOT_MOUNTED, 'web', 'lab')],
    headrooms: [
      { namespace: 'shop', className: undefined, bytes: 50 * Gi },
      { namespace: 'shop', className: 'fast', bytes: 7 * Gi },
    ],
  };
  const rows = (by: string, parts = {}) =>
    totalsOf({ ...report, ...parts }, groupingOf(by)).map((total) =>
      [total.group, total.requestedBytes, total.usedBytes, total.freeableBytes, total.quotaHeadroomBytes]
        .map((value) => (typeof value === 'number' ? value / Gi : (value ?? '?')))
        .join(' '),
    );

  test('count a released volume for its namespace, and never pass the unknown off as zero', () => {
    expect(rows('Namespaces')).toEqual(['shop 118 34.5 102 50', 'lab 3 ? 0 ?']);
    expect(rows('ns', { seesAllUsers: false })).toEqual(['shop 118 34.5 ? 50', 'lab 3 ? ? ?']);
  });

  test("give a class's headroom only where a quota bounds all its namespaces", () => {
    expect([rows('class'), rows('class', { claims: shop.claims })]).toEqual([
      ['fast 121 34.5 102 ?'],
      ['fast 118 34.5 102 7'],
    ]);
  });

  test('go by any label', () => {
    expect([rows('label=team').slice(1, 4), rows('label=constructor')]).toEqual([
      ['db 10 9.5 0 50', ' 5 ? 0 50', 'web 4 ? 0 ?'],
      [' 121 34.5 102 ?'],
    ]);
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
    expect(csv).toContain(`,shop/old,${cell},`);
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
