import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { posix } from 'node:path';
import type { Mount } from '../src/api.ts';
import { isSameLustre } from '../src/mount/spec/lustre.ts';
import { confine } from '../src/mount/spec/paths.ts';
import { nodeOf } from '../src/mount/spec/volumes.ts';
import { isWanted, parseMounts } from '../src/mount/spec/wanted.ts';
import { lustre, mount, NNF_LABELS, OWNED, reference, volume } from './fixtures.ts';

const SEEDED = { seed: 1, numRuns: 2000 };
const roots = [
  { given: '/mnt', real: '/mnt' },
  { given: '/mnt/sites/link', real: '/data/real' },
];
const parse = (mounts: Mount[], labels = {}, allowedOptions: string[] = []) =>
  parseMounts(mounts, labels, { roots, allowedOptions });

describe('confinement', () => {
  const name = fc.oneof(
    fc.constantFrom(
      '',
      '.',
      '..',
      '...',
      'mnt',
      'mnt2',
      'sites',
      'link',
      'data',
      'real',
      '-x',
      ' ',
      '\\040',
      '\n',
    ),
    fc.string({ unit: 'binary', maxLength: 3 }),
  );
  const start = fc.constantFrom('', '/', '/mnt', '/mnt/', '//mnt/./', '/mnt/sites/link/', '/data/real/');
  const anyPath = fc.tuple(start, fc.array(name, { maxLength: 5 })).map(([a, b]) => a + b.join('/'));

  test('whatever is accepted lies strictly below a real root, in the one spelling', () => {
    let accepted = 0;
    const property = fc.property(anyPath, (text) => {
      const [entry] = parse([mount({ mountPath: text })]);
      if (!isWanted(entry!)) return;
      accepted++;
      expect(entry.path).toMatch(/^\/(mnt|data\/real)\/\P{Cc}+$/u);
      expect(entry.path).toBe(posix.resolve(text).replace(/^\/mnt\/sites\/link\//, '/data/real/'));
      expect(text.split('/')).not.toContain('..');
      expect(confine(entry.path, roots)).toEqual({ root: entry.root, path: entry.path });
    });
    fc.assert(property, SEEDED);
    expect(accepted).toBeGreaterThan(200);
  });

  test('extra slashes and dots change nothing', () => {
    const step = fc.tuple(fc.constantFrom('/', '//', '/./', '/.//'), fc.stringMatching(/^[a-z \\$]{1,4}$/));
    const property = fc.property(
      fc.array(step, { minLength: 1 }),
      fc.constantFrom('', '/', '/.'),
      (steps, end) => {
        const { path } = confine(`/mnt${steps.flat().join('')}${end}`, roots);
        expect(path).toBe(`/mnt/${steps.map(([, name]) => name).join('/')}`);
      },
    );
    fc.assert(property, SEEDED);
  });
});

test.each<[string, Mount]>([
  ['mountPath must lie below a mount root (/mnt, /mnt/sites/link)', mount({ mountPath: '/etc' })],
  ['mountPath must lie below', mount({ mountPath: '/mnt2/a' })],
  ['mountPath must lie below', mount({ mountPath: '/mnt/' })],
  ['mountPath would cover a mount root', mount({ mountPath: '/mnt/sites' })],
  ['mountPath must not hold ".."', mount({ mountPath: '/mnt/a/../b' })],
  ['mountPath must be an absolute path', mount({ mountPath: '--all' })],
  ['mountPath must not hold control', mount({ mountPath: '/mnt/a\0' })],
  ['mountPath is longer than 4095 bytes', mount({ mountPath: `/mnt${'/a'.repeat(2046)}` })],
  ['mountPath holds a name longer than 255 bytes', mount({ mountPath: `/mnt/${'é'.repeat(128)}` })],
  ['options holds "remount", which this node does not allow', mount({ options: 'ro,remount' })],
  ['options holds "bind", which this node does not allow', mount({ options: 'bind' })],
  ['options holds "logdev=/dev/sda", which', volume('xfs', 'vg/lv', { options: 'logdev=/dev/sda' })],
  ['options holds "ro; reboot", which is neither', mount({ options: 'ro; reboot' })],
  ['options holds "logbufs="8", which is neither', mount({ options: 'logbufs="8,x"' })],
  ['options is longer than 1024 bytes', mount({ options: 'ro,'.repeat(400) })],
  ['options holds "ro", which would not stop writes', volume('none', 'vg/lv', { options: 'bind,ro' })],
  ['device.lustre.mgsAddresses must be NIDs', mount(lustre('$(reboot)@tcp'))],
  ['device.lustre.mgsAddresses must be NIDs', mount(lustre('-o@tcp'))],
  ['device.lustre.mgsAddresses must be NIDs', mount(lustre('192.0.2.1@tcp:'))],
  ['device.lustre.mgsAddresses must be NIDs', mount(lustre(''))],
  ['device.lustre.fileSystemName must be', mount(lustre('192.0.2.1@tcp', 'a b'))],
  ['device.lustre.fileSystemName must be', mount(lustre('192.0.2.1@tcp', 'a/../b'))],
  ['device.lustre is required', mount({ device: { type: 'lustre' } })],
  ['device.lustre is required', mount(reference())],
  ['device gives "--force", which is no name for LVM', volume('xfs', '--force/lv')],
  ['device gives "..", which is no name for LVM', volume('xfs', 'vg/..')],
  ['device gives "@tag", which is no name for LVM', volume('xfs', '@tag/lv')],
  ['device needs lvm.volumeGroup, or else the labels', volume('xfs', '/lv')],
  ['device has the deviceReference.data -1', volume('xfs', '', reference(-1))],
  ['device.type cannot be lustre when type is xfs', mount({ type: 'xfs' })],
  ['targetType must be file when type is none', volume('none', 'vg/lv', { targetType: 'directory' })],
  ['targetType must be directory', mount({ targetType: 'file' })],
  ['userID is -1', mount({ userID: -1 })],
  ["mountPath is an earlier entry's path too", mount({ mountPath: '/mnt//owned/' })],
  ['mountPath lies in a mount that is given to a user', mount({ mountPath: '/mnt/owned/a' })],
  ['mountPath lies below a raw device', mount({ mountPath: '/mnt/raw/a' })],
])('an entry fails alone, because its %s', (problem, entry) => {
  const others = [
    mount({ mountPath: '/mnt/owned', ...OWNED }),
    volume('none', 'vg/r', { mountPath: '/mnt/raw' }),
  ];
  expect(parse([...others, entry]).map((parsed) => isWanted(parsed) || parsed.problem)).toEqual([
    true,
    true,
    expect.stringContaining(`spec.mounts[2].${problem}`),
  ]);
});

test('entries past the 256th are refused', () => {
  const entries = parse(Array.from({ length: 257 }, (_, i) => mount({ mountPath: `/mnt/${i}` })));
  expect(entries.filter((entry) => !isWanted(entry))).toMatchObject([{ mountPath: '/mnt/256' }]);
});

test.each<[Mount, object]>([
  [mount({ options: ' flock, ,noatime,' }), { options: ['flock', 'noatime'] }],
  [volume('none', 'vg/lv', { options: '' }), { options: ['bind'] }],
  [mount({ ...OWNED, userID: undefined }), { owner: { uid: 0, gid: 3000000000 } }],
  [mount({ userID: 7 }), { owner: undefined }],
  [mount(lustre(' 1@kfi, 2@kfi : mgs-2 ', 'fs/sub')), { source: { lustre: '1@kfi,2@kfi:mgs-2:/fs/sub' } }],
  [mount(lustre('2001:db8::1@tcp')), { source: { lustre: '2001:db8::1@tcp:/scratch' } }],
])('ordinary spellings are understood (%#)', (entry, parsed) => {
  expect(parse([entry])).toMatchObject([parsed]);
});

test('the administrator allows an option with any value, or with one', () => {
  const accepts = (options: string) =>
    isWanted(parse([mount({ options })], {}, ['sunit', 'data=ordered'])[0]!);
  expect(['sunit=8', 'data=ordered', 'data=writeback'].map(accepts)).toEqual([true, true, false]);
});

test.each([
  [volume('xfs', 'my-vg/my-lv'), ['my--vg-my--lv']],
  [volume('xfs', '', reference(2)), ['a1--b2_0-lv--2', 'a1--b2_0_2-lv']],
  [volume('gfs2', '/'), ['a1--b2_0-lv--0', 'a1--b2_0_0-lv']],
  [volume('xfs', 'vg/'), ['vg-lv--0', 'vg-lv']],
])("names that the spec leaves empty come from NNF's labels (%#)", (entry, nodes) => {
  const [{ source }] = parse([entry], NNF_LABELS) as never as [{ source: { candidates: [] } }];
  expect(source.candidates.map(nodeOf)).toEqual(nodes.map((node) => `/dev/mapper/${node}`));
});

test.each([
  ['192.0.2.1@tcp0:/fs', '192.0.2.1@tcp:/fs', true],
  ['192.0.2.1:/fs', '192.0.2.1@tcp:/fs', true],
  ['192.0.2.1@o2ib0:192.0.2.2@o2ib0:/fs', '192.0.2.2@o2ib,192.0.2.1@o2ib:/fs', true],
  ['mgs@tcp:/fs', '192.0.2.1@tcp:/fs', true],
  ['192.0.2.1@tcp10:/fs', '192.0.2.1@tcp1:/fs', false],
  ['192.0.2.1@tcp:/fs', '192.0.2.2@tcp:/fs', false],
  ['1@kfi:/fs', '2@kfi:/fs', false],
  ['192.0.2.1@tcp:/fs', '192.0.2.1@tcp:/fs/sub', false],
  ['mgs@tcp:/fs', 'tmpfs', false],
])('whether %s and %s are one Lustre file system is %s', (spec, kernel, same) => {
  expect(isSameLustre(spec, kernel)).toBe(same);
});
