import { expect, test } from '@jest/globals';
import { sharesStorage, storageKeyOf } from '../src/core/storage.ts';

let serial = 0;
const volume = (spec: object) => ({ metadata: { name: `pv-${++serial}` }, spec }) as never;
const csi = (volumeAttributes = {}, volumeHandle = `handle-${++serial}`) =>
  volume({ csi: { driver: 'example.org', volumeHandle, volumeAttributes } });
const nfs = (subDir: string, server = 'filer') => csi({ server, share: '/export/', subDir });
const local = (path: string, node?: string) =>
  volume({
    local: { path },
    nodeAffinity: node && {
      required: {
        nodeSelectorTerms: [
          {
            matchExpressions: [
              { key: 'zone', operator: 'In', values: ['a'] },
              { key: 'host', operator: 'In', values: [node] },
            ],
          },
        ],
      },
    },
  });

test.each([
  ['one NFS folder under two handles', nfs('shop/data'), nfs('/shop//data/')],
  ['that folder, in-tree', nfs('shop'), volume({ nfs: { server: 'filer', path: '/export/shop' } })],
  ['one SMB folder', csi({ source: '//filer/a', subdir: 'b' }), csi({ source: '//filer/a/b' })],
  ['one handle', csi({}, 'disk-1'), csi({ other: 'attribute' }, 'disk-1')],
  ["one node's folder", local('/srv/a', 'one'), local('/srv/a', 'one')],
  ['a folder of any node', local('/srv/a', 'one'), volume({ hostPath: { path: '/srv/a' } })],
])('%s is shared storage', (_, a, b) => {
  expect([sharesStorage(a, b), storageKeyOf(a)]).toEqual([true, storageKeyOf(b)]);
});

test('a folder shares storage with one inside it', () => {
  const [outer, inner] = [nfs('shop'), nfs('shop/data')];
  expect([sharesStorage(outer, inner), sharesStorage(inner, outer)]).toEqual([true, true]);
});

test.each([
  ['folders of similar names', nfs('data'), nfs('data-2')],
  ['folders of two servers', nfs('data'), nfs('data', 'other')],
  ['two handles', csi({}, 'disk-1'), csi({}, 'disk-12')],
  ['folders of two nodes in one zone', local('/srv/a', 'one'), local('/srv/a', 'two')],
  ['volumes whose sources say nothing', volume({ fc: {} }), volume({ fc: {} })],
])('%s are not', (_, a, b) => {
  expect(sharesStorage(a, b)).toBe(false);
});
