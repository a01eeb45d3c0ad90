// When a volume will be full, and how its claim gets another size.
import { describe, expect, test } from '@jest/globals';
import { Gi } from '@stowage/kubelet-stats/test/summaries.ts';
import { timestamp } from '@stowage/reconcile';
import type { Status } from '../src/api.ts';
import { claim, controlledBy, judge, meta, NOW, pod, storageClass, type Parts } from './claim-facts.ts';

const hour = (n: number) => timestamp(new Date(Date.parse(NOW) + n * 3_600_000));
const usage = (used: number, size = 100, time = NOW) => ({
  time,
  usedBytes: used * Gi,
  availableBytes: (size - used) * Gi,
});
const sized = (gibibytes: number, metadata = {}, storageClassName: string | undefined = 'fast') =>
  claim({
    metadata: meta('data', metadata),
    spec: { storageClassName, resources: { requests: { storage: `${gibibytes}Gi` } } },
    status: { capacity: { storage: `${gibibytes}Gi` } },
  });
const growable = { claim: sized(100), storageClass: storageClass({ allowVolumeExpansion: true }) };

describe('the forecast', () => {
  /** The status after a sample each hour, from nodes whose clocks are years apart. */
  const after = (hours: number, usedAt: (hour: number) => number, parts: Parts = growable) => {
    let status: Status | undefined;
    for (let n = 0; n <= hours; n++)
      status = judge(parts, status, hour(n), usage(usedAt(n), 100, hour(n % 2 ? n : n + 35_000)));
    return status!;
  };

  test.each<[string, number, (hour: number) => number, number | undefined, string[]]>([
    ['a steady writer', 10, (n) => 20 + n, 80, ['FillingUp warning']],
    ['one with too short a history', 1, (n) => 20 + n, undefined, []],
    ['one import', 10, (n) => (n === 0 ? 20 : 70), undefined, []],
    ['one import just now', 10, (n) => (n < 10 ? 20 : 70), undefined, []],
    ['logs that rotate daily', 118, (n) => 20 + (n % 24), undefined, []],
    ['a slow writer', 240, (n) => 20 + n / 10, 800, []],
    ['one that is too slow to tell', 10, (n) => 20 + n / 100, undefined, []],
    ['one with hours left', 10, (n) => 81 + n, 19, ['NearlyFull critical']],
  ])('of %s', (_, hours, usedAt, fullAfter, findings) => {
    const status = after(hours, usedAt);
    expect(status.fullAt && Math.round((Date.parse(status.fullAt) - Date.parse(NOW)) / 3_600_000)).toBe(
      fullAfter,
    );
    expect(status.findings.map(({ reason, severity }) => `${reason} ${severity}`)).toEqual(findings);
    expect(status.usageHistory!.length).toBeLessThanOrEqual(3);
  });

  test('stays as it is until there is another sample', () => {
    const status = after(10, (n) => 20 + n);
    expect(judge(growable, status, hour(12), status.usage)).toEqual(status);
  });

  test.each([
    [200, 'info', 'set to grow by itself, up to 200Gi'],
    [100, 'warning', 'reached its grow-limit of 100Gi'],
    [0, 'warning', 'does not grow by itself'],
  ])('under a grow-limit of %iGi is of severity %s', (limit, severity, words) => {
    const { findings } = after(10, (n) => 20 + n, {
      ...growable,
      growLimitBytes: () => limit * Gi || undefined,
    });
    expect(findings).toMatchObject([{ severity, message: expect.stringContaining(words) }]);
  });
});

const home = (user: string) => ({ annotations: { 'stowage.dev/pool': 'homes', 'stowage.dev/user': user } });
const stepOf = (parts: Parts, sample) => {
  const [finding] = judge({ ...growable, ...parts }, undefined, NOW, sample).findings;
  return finding?.command ?? finding?.message;
};

test.each<[string, Parts, string]>([
  ['can grow', {}, 'kubectl stowage grow data -n shop --size 150Gi'],
  ['cannot', { storageClass: storageClass() }, 'kubectl stowage migrate data -n shop --size 150Gi --evict'],
  [
    'cannot, and has a bare pod',
    { storageClass: storageClass(), pods: [pod('p', 'a')] },
    'migrate data -n shop --size 150Gi.',
  ],
  ['has no class', { claim: sized(100, {}, ''), storageClass: undefined }, 'choose a class'],
  [
    "is an operator's",
    { claim: sized(100, controlledBy('cnpg.io/v1', 'Cluster', 'pg')) },
    'comes from Cluster pg',
  ],
  [
    "is a Nuxeo's",
    { claim: sized(100, { annotations: { 'stowage.dev/owner': 'Nuxeo.appzygy.net/shop/my' } }) },
    'from Nuxeo my',
  ],
  ['is a home', { claim: sized(100, home("o'neil; rm")) }, `homes grow homes 'o'\\''neil; rm' --size 150Gi`],
  ['is the home of an unprintable name', { claim: sized(100, home('a\nb')) }, 'or grow the home.'],
  ['is being moved', { isMoving: true }, 'once its move has ended'],
])('the next step for a full claim that %s', (_, parts, words) => {
  expect(`${stepOf(parts, usage(95))}.`).toContain(words);
});

test.each<[string, number, object, string | undefined]>([
  ['500Gi at 1%', 500, usage(5, 500), 'kubectl stowage migrate data -n shop --size 15Gi --evict'],
  ['500Gi at 11%', 500, usage(55, 500), undefined],
  ['10Gi that are empty', 10, usage(0, 10), undefined],
  [
    '500Gi of many small files',
    500,
    { ...usage(5, 500), inodesUsed: 50, inodesFree: 50, inodes: 100 },
    undefined,
  ],
  ['500Gi that were empty when last mounted', 500, { ...usage(5, 500), reason: 'NotMounted' }, undefined],
])('a claim of %s is shrunk by: %s', (_, size, sample, command) => {
  expect(stepOf({ claim: sized(size) }, sample)).toBe(command);
});

test("a virtual machine's image may fill its volume", () => {
  const labels = { 'alerts.k8s.io/KubePersistentVolumeFillingUp': 'disabled' };
  expect(stepOf({ claim: sized(100, { labels }) }, usage(95))).toBeUndefined();
});
