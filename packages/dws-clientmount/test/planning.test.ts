import { describe, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import type { Mount, State } from '../src/api.ts';
import { mountStateAt } from '../src/mount/decisions/mount-state.ts';
import { parseMountTable } from '../src/mount/decisions/mount-table.ts';
import { planFor } from '../src/mount/decisions/plan.ts';
import { decodeRecord, encodeRecord, type Held } from '../src/mount/decisions/record.ts';
import { retraction, verdictOn } from '../src/mount/decisions/verdict.ts';
import { goalOf } from '../src/mount/spec/goal.ts';
import { nodeError } from '../src/status.ts';
import { clientMount, OWNED, readyIn, volume } from './fixtures.ts';

const policy = { roots: [{ given: '/mnt', real: '/mnt' }], allowedOptions: [] };
const entry = (changes: Partial<Mount> = {}) => volume('xfs', 'vg/lv', changes);
const goal = (mounts: Mount[], desiredState: State = 'mounted', metadata = {}) => {
  const object = clientMount('node', 'job', mounts);
  const changed = { metadata: { ...object.metadata, ...metadata }, spec: { ...object.spec, desiredState } };
  return goalOf(changed, 'node', policy);
};

const device = { number: '253:3', fileSystem: '0:6', name: 'dm-3', owner: { uid: 0, gid: 6 } };
const held: Held = {
  ...{ mountPath: '/mnt/job', root: '/mnt', path: '/mnt/job', type: 'xfs', options: [] },
  source: { volume: { group: 'vg', name: 'lv' }, device },
};
const table = (...lines: string[]) =>
  parseMountTable(['1 0 8:1 / /', ...lines].map((line) => `${line} rw - type source rw`).join('\n'));
const OURS = '2 1 253:3 / /mnt/job';

test.each([
  ['vacant', 'xfs', ['2 1 253:3 / /mnt/job2']],
  ['mounted', 'xfs', [OURS]],
  ['occupied', 'xfs', ['2 1 253:4 / /mnt/job']],
  ['occupied', 'xfs', ['2 1 253:3 /part /mnt/job']],
  ['covered', 'xfs', [OURS, '3 1 0:40 / /mnt']],
  ['mounted', 'none', ['2 1 0:6 /dm-3//deleted /mnt/job']],
  ['occupied', 'none', ['2 1 0:6 /dm-4 /mnt/job']],
] as const)('a path is %s for type %s with %j', (is, type, lines) => {
  expect(mountStateAt(table(...lines), held.path, { ...held, type }).is).toBe(is);
});

test('an NFS export of the same name is not Lustre', () => {
  const nfs = parseMountTable('2 1 0:50 / /mnt/job rw - nfs 192.0.2.1:/fs rw');
  const recorded: Held = { ...held, type: 'lustre', source: { lustre: '192.0.2.1@tcp:/fs' } };
  expect(mountStateAt(nfs, held.path, recorded).is).toBe('occupied');
});

test.each([
  ['another spelling of the path', entry({ mountPath: '/mnt//job/' }), false],
  ['a new owner', entry(OWNED), false],
  ['an edit that is invalid', entry({ options: 'remount' }), false],
  ['an invalid edit in another spelling', entry({ mountPath: '/mnt/./job/', options: 'remount' }), false],
  ['a new path', entry({ mountPath: '/mnt/new' }), true],
  ['a new volume', volume('xfs', 'vg/new'), true],
  ['a new type', entry({ type: 'gfs2' }), true],
  ['new options', entry({ options: 'ro' }), true],
])('whether %s unmounts', (_, edited, unmounts) => {
  expect(planFor(goal([edited]), [held], table(OURS)).unmount).toEqual(unmounts ? [held] : []);
});

test("an invalid entry's mount does not pass for that of a valid entry with the same path", () => {
  const plan = planFor(goal([volume('xfs', 'vg/new'), entry()]), [held], table(OURS));
  expect(plan).toMatchObject({ unmount: [held], settled: [false, false] });
});

describe('the status', () => {
  const stray = new Map([['/mnt/removed', nodeError('Cannot unmount /mnt/removed', 'busy\u001b[2J')]]);

  test('a mount that no entry names any more keeps every entry from being unmounted', () => {
    expect(verdictOn(goal([entry()], 'unmounted'), stray).mounts).toEqual([
      { state: 'unmounted', ready: false },
    ]);
    expect(verdictOn(goal([entry()]), stray)).toEqual({
      mounts: [{ state: 'mounted', ready: true }],
      allReady: false,
      error: {
        ...{ type: 'Internal', severity: 'Major', userMessage: 'Cannot unmount /mnt/removed' },
        debugMessage: 'Cannot unmount /mnt/removed: busy\\u001b[2J',
      },
    });
  });

  test('an invalid entry is Fatal, but not once its object is being deleted', () => {
    const mounts = [entry({ userID: -1 })];
    expect(verdictOn(goal(mounts), new Map()).error?.severity).toBe('Fatal');
    const leaving = goal(mounts, 'mounted', { deletionTimestamp: '2026-01-01T00:00:00Z' });
    expect(verdictOn(leaving, new Map())).toEqual(readyIn('unmounted'));
  });

  test.each([
    ['a new object', undefined, [false], undefined],
    ['an object at rest', readyIn('mounted'), [true], undefined],
    ['an edited entry', readyIn('mounted', 2), [true, false], [true, false]],
    ['a removed entry', readyIn('mounted', 2), [true], [true]],
    ['an added entry', readyIn('mounted'), [true, false], [true, false]],
    ['another state', readyIn('unmounted'), [true], [false]],
  ])('what is withdrawn before acting on %s', (_, stored, settled, ready) => {
    const humbler = retraction(stored, goal([entry()]), settled);
    expect(humbler?.mounts.map(({ ready }) => ready)).toEqual(ready);
  });
});

test('while one unmount is stuck, a retry does not withdraw the entries that are done', () => {
  const settled = (...paths: string[]) =>
    planFor(
      goal(
        paths.map((mountPath, i) => volume('xfs', `vg/lv${i}`, { mountPath })),
        'unmounted',
      ),
      [held],
      table(OURS),
    ).settled;
  expect(settled('/mnt/done', '/mnt/job')).toEqual([true, false]);
  // A mount that no entry names holds them all back.
  expect(settled('/mnt/done')).toEqual([false]);
});

describe('the record', () => {
  const heading = { node: 'node', name: 'job', boot: 'first' };
  const text = encodeRecord(heading, [held]);

  test('version 1 stays readable', () => {
    const stored = readFileSync(new URL('record-v1.json', import.meta.url), 'utf8');
    expect(decodeRecord(stored, heading)).toEqual([held]);
  });

  test('after a reboot, no mount is ours by its old device number', () => {
    const [rebooted] = decodeRecord(text, { ...heading, boot: 'second' });
    expect(rebooted).toEqual({ ...held, source: { volume: { group: 'vg', name: 'lv' } } });
    expect(mountStateAt(table(OURS), held.path, rebooted).is).toBe('occupied');
  });

  test('a cut or a changed character anywhere is noticed', () => {
    for (const { index } of text.matchAll(/\S/g)) {
      const changed = text.slice(0, index) + (text[index] === '7' ? '8' : '7') + text.slice(index + 1);
      for (const damaged of [changed, text.slice(0, index)])
        expect(() => decodeRecord(damaged, heading)).toThrow();
    }
  });

  test("a newer version's, and another node's, are refused by name", () => {
    expect(() => decodeRecord(text.replace('"version": 1', '"version": 2'), heading)).toThrow('version is 2');
    expect(() => decodeRecord(text, { ...heading, node: 'typo' })).toThrow('written for node/job');
  });

  test('line endings and a byte order mark from an editor do no harm', () => {
    expect(decodeRecord(`\ufeff${text.replaceAll('\n', '\r\n')}`, heading)).toEqual([held]);
  });
});
