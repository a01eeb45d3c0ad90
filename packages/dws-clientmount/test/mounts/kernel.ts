import { describe, expect, test } from '@jest/globals';
import { eventually } from '@stowage/testing';
import { ClientMount, FINALIZER } from '../../src/api.ts';
import { mount, OWNED, readyIn, volume } from '../fixtures.ts';
import { at, checkedAgain, cluster, expectNothingLeft, hang, node, ran } from './site.ts';

describe('the kernel is the truth', () => {
  test('a lost mount stops being ready before it is made again, and a changed owner is put right', async () => {
    await node.start();
    await node.mounted('job', [mount({ ...at('a'), ...OWNED })]);
    const letGo = await hang('mount');
    await eventually(() => node.sh('umount a'));
    await node.reports('job', { allReady: false, mounts: [{ state: 'mounted', ready: false }] });
    await letGo();
    await node.reports('job', readyIn('mounted'));
    await node.sh('chown 0 a');
    await eventually(async () => expect(await node.sh('stat -c %u a')).toBe('1000'));
  });

  test('a lost mount is made again while the API server refuses writes', async () => {
    await node.start();
    await node.mounted('job', [mount(at('a'))]);
    node.proxy.inject({ verb: 'patch' }, { status: 500 }, Infinity);
    await eventually(() => node.sh('umount a'));
    await eventually(async () => expect(await node.mounts()).toEqual(['a tmpfs']));
  });

  test('stopping leaves mounts alone, and a restart runs no mount and writes nothing', async () => {
    await node.addVolume('vg/lv');
    const daemon = await node.start();
    await node.mounted('job', [volume('xfs', 'vg/lv', { ...at('a'), ...OWNED })]);
    expect(await daemon.stop('SIGTERM')).toBe(0);
    const before = [await ran(/^(?!stat)/), node.proxy.writes.length];
    await node.start();
    await checkedAgain('a');
    expect([await ran(/^(?!stat)/), node.proxy.writes.length]).toEqual(before);
    expect(await node.mounts()).toEqual(['a xfs']);
  });

  test('every layer of a stacked bind is unmounted', async () => {
    await node.addVolume('vg/raw');
    await node.start();
    await node.mounted('job', [volume('none', 'vg/raw', at('raw'))]);
    await node.sh('mount -n --bind /dev/mapper/vg-raw raw; mount -n --bind /dev/mapper/vg-raw raw');
    await node.turn('job', 'unmounted');
    await expectNothingLeft();
  });

  test('a command that fails, or only claims to succeed, is Major in its own words until it works', async () => {
    await node.addVolume('vg/lv');
    await node.start();
    const complain = 'echo "bad superblock" >&2; exit 32';
    const failing = async (command: string, code: string, words: string, cause: () => Promise<unknown>) => {
      const mend = await node.hook(command, code);
      await cause();
      expect((await node.fails('job', words)).mounts[0]!.ready).toBe(false);
      return mend;
    };
    const entry = volume('xfs', 'vg/lv', { ...at('a'), ...OWNED });
    let next: () => Promise<unknown> = () => node.create('job', [entry]);
    next = await failing('lvs', complain, 'lvs failed (32): bad superblock', next);
    next = await failing('lvchange', 'exit 0', 'vg/lv is not active', next);
    next = await failing('mount', 'exit 0', 'the mount table does not show it', next);
    next = await failing('chown', 'exit 0', 'the owner is not 1000:3000000000', next);
    await next();
    await node.reports('job', readyIn('mounted'));
    next = await failing('umount', 'exit 0', 'still shows it', () => node.remove('job'));
    next = await failing('lvchange', 'exit 0', 'vg/lv is still active', next);
    await next();
    await node.gone('job');
    await expectNothingLeft();
  });

  test('a mount that has turned read-only is not ready', async () => {
    await node.start();
    await node.mounted('job', [mount(at('a'))]);
    await node.sh('mount -n -i -o remount,ro a');
    await node.fails('job', 'read-only');
  });

  test('a device node that leads to another volume is not mounted', async () => {
    for (const name of ['ours', 'theirs']) await node.addVolume(`vg/${name}`);
    await node.start();
    await node.sh('lvchange --activate y vg/theirs; cp -P /dev/mapper/vg-theirs /dev/mapper/vg-ours');
    await node.hook('lvchange', 'exit 0');
    await node.create('job', [volume('xfs', 'vg/ours', at('a'))]);
    await node.fails('job', '/dev/mapper/vg-ours is not the device');
    expect(await node.mounts()).toEqual([]);
  });

  test('an object that another finalizer keeps says that it is unmounted, whatever its status held', async () => {
    const daemon = await node.start();
    await node.mounted('job', [mount(at('a')), mount(at('b'))]);
    await daemon.stop();
    const object = await node.patch('job', { metadata: { finalizers: [FINALIZER, 'example.org/other'] } });
    await cluster.api.setStatus(ClientMount, object, readyIn('unmounted', 1));
    await node.remove('job');
    await node.start();
    await eventually(async () => (await node.get('job'))!.metadata.finalizers!.length === 1);
    expect((await node.get('job'))!.status).toEqual(readyIn('unmounted', 2));
    await expectNothingLeft();
  });
});
