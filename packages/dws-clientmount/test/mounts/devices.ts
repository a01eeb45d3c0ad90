import { describe, expect, test } from '@jest/globals';
import { eventually } from '@stowage/testing';
import { lustre, mount, NNF_LABELS, OWNED, readyIn, reference, volume } from '../fixtures.ts';
import { at, expectNothingLeft, node, ran, readiness } from './site.ts';

describe('devices', () => {
  test('what is written to xfs is there after unmounting and mounting again', async () => {
    await node.addVolume('job-vg/data');
    await node.start();
    await node.mounted('job', [volume('xfs', 'job-vg/data', { ...at('a/b'), ...OWNED, options: 'noatime' })]);
    expect(await node.sh('stat -c %u:%g a/b; findmnt -no OPTIONS a/b')).toMatch(
      /^1000:3000000000\n.*noatime/,
    );
    const writes = node.proxy.writes.filter(({ name }) => name === 'job');
    expect(writes.map(({ subresource }) => subresource)).toEqual([undefined, 'status']);
    await node.sh('echo results > a/b/file');

    await node.turn('job', 'unmounted');
    await expectNothingLeft();
    expect(await node.sh('ls a')).toBe('');
    await node.turn('job', 'mounted');
    expect([await node.mounts(), await node.sh('cat a/b/file')]).toEqual([['a/b xfs'], 'results']);
    await node.deleted('job');
    await expectNothingLeft();
  });

  test('a raw device is bound on a file, keeps its bytes, and its node gets its owner back', async () => {
    await node.addVolume('vg/raw');
    await node.start();
    await node.sh('lvchange --activate y vg/raw; chown 0:6 /dev/mapper/vg-raw');
    await node.mounted('job', [volume('none', 'vg/raw', { ...at('raw'), ...OWNED })]);
    expect(await node.sh('stat -c "%F %u" raw')).toBe('block special file 1000');
    await node.sh('printf results | dd of=raw conv=fsync status=none; umount raw');
    await eventually(async () => expect(await node.mounts()).toHaveLength(1));

    await node.hook('lvchange', 'stat -Lc %u:%g /dev/mapper/vg-raw > "$STAGE/owner"');
    await node.turn('job', 'unmounted');
    expect(await node.sh('ls; cat ../owner')).toBe('0:6');
    await expectNothingLeft();
    await node.turn('job', 'mounted');
    expect(await node.sh('head -c 7 raw')).toBe('results');
  });

  test('a bind whose volume was deactivated behind it is made anew', async () => {
    await node.addVolume('vg/raw');
    await node.start();
    await node.mounted('job', [volume('none', 'vg/raw', at('raw'))]);
    await node.sh('lvchange --activate n vg/raw');
    await eventually(async () => expect(await ran('mount')).toHaveLength(2));
    await node.reports('job', readyIn('mounted'));
    expect(await node.mounts()).toHaveLength(1);
    await node.sh('test raw -ef /dev/mapper/vg-raw');
  });

  test('Lustre is known though the kernel respells its NIDs, and so is a path however it is spelled', async () => {
    await node.start();
    const odd = 'my job\\040 $(touch pwned); é';
    const mountPath = `/${node.root}/./${odd}/`;
    await node.mounted('job', [
      mount({ mountPath, ...lustre('192.0.2.1@o2ib:192.0.2.2@tcp0'), options: 'ro' }),
    ]);
    expect(await node.mounts()).toEqual([`${odd} tmpfs`]);
    expect(await node.sh('findmnt -nlo SOURCE')).toContain('192.0.2.1@o2ib:192.0.2.2@tcp:/scratch');
    await node.turn('job', 'unmounted');
    await expectNothingLeft();
  });

  test("either of NNF's ways to name a volume is found, failed activation is told, and unmounting needs no label", async () => {
    await node.addVolume('a1-b2_0/lv-0');
    await node.addVolume('a1-b2_0_3/lv');
    await node.start();
    const entries = [volume('xfs', '/', at('shared')), volume('xfs', '', { ...at('own'), ...reference(3) })];
    const mend = await node.hook('lvchange', 'echo "device-mapper: reload ioctl failed" >&2; exit 5');
    await node.create('job', entries, NNF_LABELS);
    expect(readiness(await node.fails('job', 'reload ioctl failed'))).toEqual(Array(2).fill('mounted false'));
    await mend();
    await node.reports('job', readyIn('mounted', 2));
    expect(await node.remains()).toEqual(['job', 'a1--b2_0-lv--0', 'a1--b2_0_3-lv']);
    await node.patch('job', { metadata: { labels: null } });
    await node.deleted('job');
    await expectNothingLeft();
  });

  test("a gfs2 group's locks start first and stop with its last volume, which stops with its last mount", async () => {
    await node.addVolume('shared/a');
    await node.addVolume('shared/b');
    await node.start();
    for (const name of ['a1', 'a2', 'b1'])
      await node.mounted(name, [volume('gfs2', `shared/${name[0]}`, at(name))]);
    expect((await ran(/^..change/)).slice(0, 2)).toEqual([
      'vgchange --lock-start shared',
      'lvchange --activate sy shared/a',
    ]);

    await node.deleted('b1');
    expect(await node.remains()).toEqual(['a1', 'a2', 'shared-a', '../volumes/shared/.locks']);
    await node.mounted('last', [volume('xfs', 'shared/b', at('last'))]);
    await Promise.all(['a1', 'a2'].map(node.deleted));
    await node.deleted('last');
    await expectNothingLeft();
  });

  test('unmounting succeeds and leaves no device when the volume has been withdrawn, or lvmlockd has ended', async () => {
    for (const name of ['gone', 'shared']) await node.addVolume(`${name}/lv`);
    await node.start();
    await node.mounted('job', [volume('xfs', 'gone/lv', at('a')), volume('gfs2', 'shared/lv', at('b'))]);
    await node.sh('rm -r ../volumes/gone');
    await node.hook('vgchange', 'echo "  WARNING: lvmlockd process is not running." >&2; exit 5');
    await node.deleted('job');
    expect([await node.mounts(), await node.sh('ls /dev/mapper')]).toEqual([[], '']);
  });

  test('a missing volume is Major, is looked for with a rescan, and holds no other entry back', async () => {
    await node.start();
    await node.create('job', [volume('xfs', 'vg/late', at('late')), mount(at('other'))]);
    expect(readiness(await node.fails('job', 'LVM has no volume vg/late'))).toEqual([
      'mounted false',
      'mounted true',
    ]);
    await node.addVolume('hidden/late');
    await node.hook(
      'nvme',
      '[ "$*" != "ns-rescan /dev/nvme0" ] || mv "$STAGE/volumes/hidden" "$STAGE/volumes/vg"',
    );
    await node.reports('job', readyIn('mounted', 2));
  });
});
