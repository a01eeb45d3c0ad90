import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { mountHolding, parseMountTable } from '../src/mount/decisions/mount-table.ts';
import { deviceNumber, readMountTable } from '../src/mount/system/kernel.ts';

const SEEDED = { seed: 1, numRuns: 1000 };

const escaped = (text: string) =>
  text.replace(/[ \t\n\\#]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`);

test('any mount that the kernel can list is read back exactly', () => {
  const piece = fc.oneof(
    fc.constantFrom(' ', '\t', '\n', '\r', '\\', '\\040', '-', ' - ', '#'),
    fc.string({ unit: 'grapheme' }),
  );
  const text = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(''));
  const [path, number] = [text.map((rest) => `/${rest}`), fc.nat().map(String)];
  const line = fc.record({
    mount: fc.record({
      ...{ id: number, parentId: number, root: path, path, readOnly: fc.boolean(), source: text },
      device: fc.tuple(number, number).map((parts) => parts.join(':')),
      type: fc.constantFrom('xfs', 'fuse.my fs', 'lustre'),
    }),
    tags: fc.subarray(['shared:1', 'master:22', 'propagate_from:3', 'unbindable']),
    onSuperblock: fc.boolean(),
  });
  const property = fc.property(fc.array(line), (lines) => {
    const table = lines.map(({ mount, tags, onSuperblock }) => {
      const access = (here: boolean) => (mount.readOnly && here ? 'ro' : 'rw');
      const left = [
        mount.id,
        mount.parentId,
        mount.device,
        mount.root,
        mount.path,
        `${access(!onSuperblock)},noatime`,
      ];
      const right = [mount.type, mount.source, `${access(onSuperblock)},errors=remount-ro`];
      return `${[...left, ...tags, '-', ...right].map(escaped).join(' ')}\n`;
    });
    expect(parseMountTable(table.join(''))).toEqual(lines.map(({ mount }) => mount));
  });
  fc.assert(property, SEEDED);
});

test('a line that cannot be read is an error, not an absent mount', () => {
  expect(() => parseMountTable('36 35 98:0 / /mnt/a rw\n')).toThrow('/mnt/a');
});

test('a path ends in the last mount that was made at or above it, in whatever order the table is', () => {
  const path = fc
    .array(fc.constantFrom('a', 'ab'), { minLength: 1, maxLength: 3 })
    .map((names) => `/${names.join('/')}`);
  const history = fc.array(fc.tuple(path, fc.nat()), { maxLength: 8 });
  const property = fc.property(history, path, (events, asked) => {
    const made = [{ id: 1, parent: 1, at: '/', rank: 500 }];
    const latestOver = (path: string) =>
      made.findLast(({ at }) => at === '/' || `${path}/`.startsWith(`${at}/`))!.id;
    for (const [at, rank] of events) made.push({ id: made.length + 1, parent: latestOver(at), at, rank });
    const lines = made
      .toSorted((a, b) => a.rank - b.rank)
      .map(({ id, parent, at }) => `${id} ${parent} 0:1 / ${at} rw - t s rw`);
    expect(mountHolding(parseMountTable(lines.join('\n')), asked)?.id).toBe(String(latestOver(asked)));
  });
  fc.assert(property, SEEDED);
});

test("this machine's own table is read", () => {
  expect(mountHolding(readMountTable(), '/proc/self')).toMatchObject({ path: '/proc', type: 'proc' });
});

test('large device numbers are spelled as the table spells them', () => {
  expect([0xfd03n, 0x10fd2cn, 0xfff103ffn].map(deviceNumber)).toEqual(['253:3', '253:300', '259:1048575']);
});
