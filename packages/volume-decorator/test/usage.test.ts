import { describe, expect, test } from '@jest/globals';
import { asKubelet, mountKey, NOT_REPORTED, readSummary, sizeText } from '@stowage/kubelet-stats';
import { Gi, Mi, NODE_DISK, summary, volumeStats } from '@stowage/kubelet-stats/test/summaries.ts';
import type { Node } from '@stowage/reconcile';
import fc from 'fast-check';
import type { Usage } from '../src/api.ts';
import { statusToStore } from '../src/decisions/status-to-store.ts';
import { DISABLED, NOT_MOUNTED, usageOf } from '../src/decisions/usage.ts';
import { claim, facts, judge, meta, NOW, pod, type Parts } from './claim-facts.ts';

const figures = (usedBytes?: number, more: object = {}): Usage => {
  const { name, pvcRef, ...rest } = volumeStats(usedBytes, more);
  return rest;
};

describe('a summary', () => {
  const read = (volumes: Record<string, unknown[]>, parts: Parts = {}) => {
    const readings = readSummary(JSON.parse(JSON.stringify(summary(volumes))))!;
    return usageOf(
      facts({ pods: [pod('p', 'a'), pod('q', 'a')], ...parts }),
      ({ metadata }, name) => readings.get(mountKey(metadata.uid, name)) ?? NOT_REPORTED,
      undefined,
    );
  };

  test('gives bytes and inodes, also where used and available add up to less than the capacity', () => {
    const reserved = { availableBytes: 850 * Mi };
    expect(read({ 'uid-p': [volumeStats(100 * Mi, reserved)] })).toEqual(figures(100 * Mi, reserved));
  });

  test.each([
    [
      'the fuller, whatever the clocks say',
      volumeStats(990 * Mi),
      volumeStats(100 * Mi, { time: '2030-01-20T00:00:00Z' }),
    ],
    [
      'the one from after a growth',
      volumeStats(900 * Mi, { capacityBytes: 2 * Gi, availableBytes: Gi }),
      volumeStats(990 * Mi, { time: '2030-01-20T00:00:00Z' }),
    ],
  ])('of a shared claim gives one sample, and not the sum: %s', (_, decisive, other) => {
    expect(read({ 'uid-p': [other], 'uid-q': [decisive] }).usedBytes).toBe(decisive.usedBytes);
    expect(read({ 'uid-p': [decisive], 'uid-q': [other] }).usedBytes).toBe(decisive.usedBytes);
  });

  test("gives nothing through a pod that is no longer there, which may have had the claim's predecessor", () => {
    expect(read({ 'uid-earlier': [volumeStats()] })).toEqual(NOT_REPORTED);
  });

  test.each<[string, object, string]>([
    ['no claim, as for hostPath', { pvcRef: undefined }, 'NotReported'],
    ['zeros for what the driver omits', { usedBytes: 0, availableBytes: 0 }, 'NotReported'],
    ['no capacity', { capacityBytes: 0 }, 'NotReported'],
    ['text for a number', { usedBytes: '12' }, 'NotReported'],
    ['a negative number', { usedBytes: -1 }, 'NotReported'],
    ['more bytes than can be stored', { usedBytes: 2 ** 64 }, 'NotReported'],
    ['no time', { time: null }, 'NotReported'],
    ["Go's zero time", { time: '0001-01-01T00:00:00Z' }, 'NotReported'],
    ['a whole share', { capacityBytes: 600 * Gi, availableBytes: 500 * Gi }, 'SharedFileSystem'],
    ['an elastic file system', { capacityBytes: 2 ** 63, availableBytes: 2 ** 63 }, 'SharedFileSystem'],
    ["the node's own disk", { ...NODE_DISK, availableBytes: 299 * Mi }, 'SharedFileSystem'],
  ])('with %s gives a reason and no figure', (_, fields, reason) => {
    expect(read({ 'uid-p': [volumeStats(Mi, fields)] })).toEqual({ reason, message: expect.any(String) });
  });

  test.each<[string, object, Parts]>([
    [
      'an attached disk whose volume declares far too little',
      { capacityBytes: 99 * Gi },
      { attachments: [{ metadata: meta('csi-1'), volumeName: 'pv', node: 'a', detachError: undefined }] },
    ],
    ['rounded up to a GiB', {}, { claim: claim({ spec: { resources: { requests: { storage: '10Mi' } } } }) }],
    ["as large as the node's disk", { capacityBytes: NODE_DISK.capacityBytes }, {}],
    [
      'larger than asked for',
      { capacityBytes: 99 * Gi },
      { claim: claim({ status: { capacity: { storage: '100Gi' } } }) },
    ],
    [
      'grown before its claim says so',
      { capacityBytes: 99 * Gi },
      {
        claim: claim({
          spec: { resources: { requests: { storage: '100Gi' } } },
          status: { capacity: { storage: '1Gi' } },
        }),
      },
    ],
  ])('of a volume that is %s gives figures', (_, fields, parts) => {
    expect(read({ 'uid-p': [volumeStats(Mi, fields)] }, parts).usedBytes).toBe(Mi);
  });

  test.each([
    { inodes: 0, inodesUsed: 0, inodesFree: 0 },
    { inodes: 40, inodesUsed: 41, inodesFree: 0 },
    { inodes: 40, inodesUsed: 40, inodesFree: 2 ** 64 },
  ])('with %j gives bytes and no inodes', (fields) => {
    expect(Object.keys(read({ 'uid-p': [volumeStats(Mi, fields)] })).sort()).toEqual([
      'availableBytes',
      'capacityBytes',
      'time',
      'usedBytes',
    ]);
  });

  test('may hold anything in any field, and its sound entries still count', () => {
    const fields = fc.dictionary(fc.constantFrom(...Object.keys(volumeStats())), fc.jsonValue());
    const property = fc.property(fields, fc.jsonValue(), (broken, junk) => {
      const reply = summary({ 'uid-p': [volumeStats(Mi, broken), junk], 'uid-q': [volumeStats()] });
      const readings = readSummary({ ...reply, pods: [junk, ...reply.pods] });
      expect(readings?.get(mountKey('uid-q', 'data'))).toEqual(figures());
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe('without a fresh sample', () => {
  const down = { reason: 'Unreachable', message: 'down', node: 'a' };
  const last = figures();
  const twoNodes = { pods: [pod('p', 'a'), pod('q', 'b')] };
  test.each<[string, Parts, Record<string, Usage>, Usage | undefined, object]>([
    ['a claim that was never mounted has no figures', { pods: [pod('p')] }, {}, undefined, NOT_MOUNTED],
    ['the last sample outlives the mount', {}, {}, { ...last, ...down }, { ...last, ...NOT_MOUNTED }],
    ['and a failure of the node', twoNodes, { a: down, b: NOT_REPORTED }, last, { ...last, ...down }],
    ['one node of two is enough', twoNodes, { a: down, b: figures(Mi) }, last, figures(Mi)],
    ['what was stored stands until every node was asked', twoNodes, { a: down }, last, last],
    ['but not that it is unmounted', twoNodes, {}, { ...last, ...NOT_MOUNTED }, { ...last, ...NOT_REPORTED }],
    ['nor that usage is off', twoNodes, {}, DISABLED, NOT_REPORTED],
    [
      'a raw block volume says so',
      { ...twoNodes, claim: claim({ spec: { volumeMode: 'Block' } }) },
      { a: last },
      undefined,
      { reason: 'BlockVolume', message: expect.any(String) },
    ],
  ])('%s', (_, parts, readings, previous, expected) => {
    expect(usageOf(facts(parts), ({ nodeName }) => readings[nodeName!], previous)).toEqual(expected);
  });

  test.each<[Usage, number | undefined, string]>([
    [NOT_REPORTED, undefined, 'NotReported'],
    [last, 100 * Mi, '100Mi (10%)'],
    [{ ...last, ...NOT_MOUNTED }, 100 * Mi, '100Mi (10%)*'],
  ])('unknown is never zero, and old is marked: case %#', (usage, usageBytes, used) => {
    const status = judge({}, undefined, NOW, usage);
    expect([status.usageBytes, status.summary.used]).toEqual([usageBytes, used]);
  });
});

describe('a new sample', () => {
  const after = (minutes: number) => ({ time: new Date(Date.parse(NOW) + minutes * 60_000).toISOString() });
  const failure = (node: string, message: string) => ({ reason: 'Unreachable', node, message });
  test.each<[string, boolean, Usage, Usage]>([
    ['just under 1% of the volume', false, figures(500 * Mi), figures(509 * Mi, after(59))],
    ['1% of the volume', true, figures(500 * Mi), figures(490 * Mi)],
    [
      'a first file in a large volume',
      true,
      figures(0, { availableBytes: 900 * Gi }),
      figures(20 * Mi, { availableBytes: 900 * Gi }),
    ],
    ['a few bytes in an empty one', false, figures(0), figures(4096)],
    ['1% of the inodes', true, figures(), figures(undefined, { inodesUsed: 610, inodesFree: 59_390 })],
    ['a larger volume', true, figures(), figures(undefined, { availableBytes: 2 * Gi })],
    ['one byte that makes it nearly full', true, figures(890 * Mi), figures(890 * Mi + 1)],
    ['that byte gone again', false, figures(890 * Mi + 1), figures(890 * Mi)],
    ['one byte, after an hour', true, figures(0), figures(1, after(60))],
    ['nothing, after 23 hours', false, figures(), figures(undefined, after(23 * 60))],
    ['nothing, after a day', true, figures(), figures(undefined, after(24 * 60))],
    ['a reason', true, figures(), { ...figures(), ...NOT_MOUNTED }],
    ['the same failure in other words', false, failure('a', 'port 1'), failure('a', 'port 2')],
    ['the same failure on another node', true, failure('a', 'down'), failure('b', 'down')],
  ])('that brings %s is written: %s', (_, written, old, next) => {
    expect(statusToStore(old, next, 90)).toBe(written ? next : old);
  });

  test.each<[string, Usage, Parts, string[]]>([
    ['89% full', figures(890 * Mi), {}, []],
    ['90% full', figures(900 * Mi), {}, ['NearlyFull: The volume is 90% full, with 100Mi left']],
    ['full but for what root keeps', figures(850 * Mi, { availableBytes: 0 }), {}, ['100% full']],
    [
      'short of inodes',
      figures(Mi, { inodesUsed: 59_000, inodesFree: 1000 }),
      {},
      ['NearlyOutOfInodes: The volume is using 99%'],
    ],
    ['full and unmounted', { ...figures(950 * Mi), ...NOT_MOUNTED }, {}, ['When last measured']],
    [
      'full and read-only',
      figures(1000 * Mi),
      { claim: claim({ spec: { accessModes: ['ReadOnlyMany'] } }) },
      [],
    ],
  ])('of a volume that is %s has its findings', (_, usage, parts, expected) => {
    const { findings } = judge(parts, undefined, NOW, usage);
    expect(findings.map(({ reason, message }) => `${reason}: ${message}`)).toEqual(
      expected.map((words) => expect.stringContaining(words)),
    );
  });
});

test.each<[Record<string, string>, string | undefined]>([
  [{ Hostname: 'a', ExternalIP: '192.0.2.1', InternalIP: '192.0.2.2' }, 'https://192.0.2.2:10250'],
  [{ InternalIP: '2001:db8::1' }, 'https://[2001:db8::1]:10250'],
  [{ InternalIP: 'example.org/path?', Hostname: 'a' }, 'https://a:10250'],
  [{}, undefined],
])('a node with the addresses %j is asked at %s', (addresses, origin) => {
  const status: Node['status'] = {
    addresses: Object.entries(addresses).map(([type, address]) => ({ type, address })),
  };
  expect(asKubelet({ metadata: meta('a'), status }).origin).toBe(origin);
});

test('sizes have at most three digits', () => {
  expect([0, 999, 1000, 1536, 20 * Mi, 999.6 * Mi, Gi, 2 ** 63].map(sizeText).join(' ')).toBe(
    '0 999 1Ki 1.5Ki 20Mi 1Gi 1Gi 8Ei',
  );
});
