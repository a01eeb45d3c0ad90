import { expect, test } from '@jest/globals';
import type { MountError } from '../src/api.ts';
import { parseEntries } from '../src/entries.ts';
import { statusOf } from '../src/status.ts';
import { mount } from './fixtures.ts';

test.each([
  ['root', { userID: 0, groupID: 0 }],
  ['the highest IDs', { userID: 4294967294, groupID: 4294967294 }],
  ['an LVM device whose names NNF left empty', { device: { type: 'lvm', lvm: { deviceType: 'nvme' } } }],
  ['a reference', { device: { type: 'reference', deviceReference: { objectReference: {} } } }],
] as const)('an entry with %s is valid', (_, changes) => {
  expect(parseEntries([mount(changes)])).toEqual([{ valid: true, mount: mount(changes) }]);
});

test.each([
  ['userID is -1', { userID: -1 }],
  ['groupID is 4294967295', { groupID: 4294967295 }],
  ['device.lustre is required', { device: { type: 'lustre' } }],
  ['device.lvm is required', { device: { type: 'lvm' } }],
  ['device.deviceReference is required', { device: { type: 'reference' } }],
] as const)('only the bad entry fails, and is told that %s', (problem, changes) => {
  expect(parseEntries([mount(), mount(changes), mount()])).toMatchObject([
    { valid: true },
    { valid: false, problem: expect.stringContaining(`spec.mounts[1].${problem}`) },
    { valid: true },
  ]);
});

test('the first of the worst errors is the one reported', () => {
  const error = (severity: MountError['severity'], debugMessage: string): MountError => ({
    type: 'Internal',
    severity,
    debugMessage,
  });
  const status = statusOf('unmounted', [
    error('Minor', 'a'),
    'reached',
    error('Major', 'b'),
    error('Major', 'c'),
  ]);
  expect(status).toMatchObject({ allReady: false, error: { debugMessage: 'b' } });
  expect(status.mounts.map(({ ready }) => ready)).toEqual([false, true, false, false]);
});
