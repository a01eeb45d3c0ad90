import { describe, expect, test } from '@jest/globals';
import { eventually } from '@stowage/testing';
import { ClientMount } from '../../src/api.ts';
import { clientMount, lustre, mount, OWNED, readyIn, volume } from '../fixtures.ts';
import { BIN } from '../node/mounter.ts';
import { objectsOf } from '../node/objects.ts';
import { at, checkedAgain, cluster, expectNothingLeft, node, ran, readiness } from './site.ts';

describe('what is not ours', () => {
  test('a foreign mount at or below the target is reported, and survives the object', async () => {
    await node.addVolume('vg/raw');
    await node.sh('mkdir -p a b/inner; touch c; mount -n --bind /dev/null c');
    await node.sh('mount -n -t tmpfs 192.0.2.99@tcp:/scratch a; mount -n -t tmpfs other b/inner');
    await node.start();
    await node.create('job', [mount(at('a')), mount(at('b')), volume('none', 'vg/raw', at('c'))]);
    const status = await node.fails('job', '192.0.2.99@tcp:/scratch (tmpfs) is mounted at');
    expect(readiness(status)).toEqual(Array(3).fill('mounted false'));
    await node.deleted('job');
    expect([await node.mounts(), await node.commands()]).toEqual([
      ['a tmpfs', 'b/inner tmpfs', 'c tmpfs'],
      [],
    ]);
  });

  test('a foreign mount that covers ours, or has replaced it, stays', async () => {
    await node.addVolume('vg/lv');
    const daemon = await node.start();
    await node.mounted('covered', [volume('xfs', 'vg/lv', at('a'))]);
    await node.mounted('replaced', [mount(at('b'))]);
    await daemon.stop();
    await node.sh('mount -n -t tmpfs other a; umount b; mount -n -t tmpfs other b');
    await node.start();
    for (const name of ['covered', 'replaced']) await node.fails(name, 'other (tmpfs) is mounted at');

    await node.deleted('replaced');
    await node.remove('covered');
    await node.fails('covered', 'Cannot unmount');
    expect(await node.mounts()).toEqual(['a tmpfs', 'a xfs', 'b tmpfs']);
    await node.sh('umount a');
    await node.gone('covered');
    expect(await node.mounts()).toEqual(['b tmpfs']);
  });

  test("an entry's device that someone else mounted is neither unmounted nor called unmounted", async () => {
    await node.addVolume('vg/lv');
    await node.sh('lvchange --activate y vg/lv; mkdir a; mount -n /dev/mapper/vg-lv a');
    await node.start();
    await node.create('elsewhere', [volume('none', 'vg/lv', { ...at('raw'), ...OWNED })]);
    await node.fails('elsewhere', 'vg/lv is in use');
    await node.deleted('elsewhere');

    await node.create('job', [volume('xfs', 'vg/lv', at('a'))]);
    await node.fails('job', 'not in the record');
    await node.remove('job');
    expect(readiness(await node.fails('job', 'Cannot unmount'))).toEqual(['unmounted false']);
    await node.sh('umount a');
    await node.gone('job');
  });

  test('a volume that someone else has bound is in use, though nothing has it open', async () => {
    await node.addVolume('vg/lv');
    await node.sh(
      'lvchange --activate y vg/lv; touch ../theirs; mount -n --bind /dev/mapper/vg-lv ../theirs',
    );
    await node.start();
    await node.create('job', [volume('xfs', 'vg/lv', at('a'))]);
    await eventually(async () => (await node.get('job'))!.status !== undefined);
    expect(await node.mounts()).toEqual([]);
    await node.fails('job', 'vg/lv is in use');
    await node.sh('umount ../theirs');
    await node.reports('job', readyIn('mounted'));
  });

  test('a path or a raw device has one object, and the next gets it when it is free', async () => {
    await node.addVolume('vg/raw');
    await node.start();
    await node.mounted('first', [mount(at('a')), volume('none', 'vg/raw', at('raw'))]);
    const rivals = { same: mount(at('a')), inside: mount(at('a/b')), raw: volume('none', 'vg/raw', at('r')) };
    for (const [name, entry] of Object.entries(rivals)) {
      await node.create(name, [entry]);
      await node.fails(name, 'ClientMount first holds');
    }
    await node.deleted('inside');
    await node.turn('same', 'unmounted');
    expect(await node.mounts()).toEqual(['a tmpfs', 'raw tmpfs']);
    await node.deleted('first');
    await node.reports('raw', readyIn('mounted'));
  });

  test('a file system is given to one owner at a time, and those who share it can change that together', async () => {
    await node.addVolume('vg/lv');
    await node.start();
    const entries = (name: string, userID: number) => [
      volume('xfs', 'vg/lv', { ...at(`${name}-xfs`), ...OWNED, userID }),
      mount({ ...at(`${name}-lustre`), ...OWNED, userID }),
    ];
    await node.mounted('first', entries('first', 1000));
    await node.create('second', entries('second', 2000));
    const status = await node.fails('second', 'ClientMount first gives its file system to 1000:3000000000');
    expect(readiness(status)).toEqual(Array(2).fill('mounted false'));
    expect(await ran('chown')).toHaveLength(2);

    for (const name of ['second', 'first']) await node.edit(name, { mounts: entries(name, 3000) });
    for (const name of ['second', 'first']) await node.reports(name, readyIn('mounted', 2));
    await eventually(async () => expect(await node.sh('stat -c %u * | uniq')).toBe('3000'));
  });

  test('an owner that another node keeps changing is given up and reported, until that ends', async () => {
    await node.start();
    await node.mounted('job', [mount({ ...at('a'), ...OWNED })]);
    await node.hook(
      'stat',
      '[ "$(tail -n 2 "$STAGE/commands" | grep -c ^chown)" = 1 ] || chown 7 "$STAGE/mnt/a"',
    );
    await node.fails('job', 'something keeps taking it from 1000:3000000000');
    await node.sh('rm ../hooks/stat');
    await eventually(async () => {
      await node.sh('chown 1000 a');
      expect((await node.get('job'))!.status).toEqual(readyIn('mounted'));
    });
  });

  test("a Lustre file system that is asked for by host name is told from another server's namesake", async () => {
    await node.start();
    await node.hook('mount', 'set -- $(echo "$@" | sed s/mgs@/192.0.2.10@/)');
    await node.mounted('job', [mount({ ...at('a'), ...lustre('mgs@tcp') })]);
    await node.sh('mount -n -t tmpfs 192.0.2.99@tcp:/scratch a');
    await node.fails('job', '192.0.2.99@tcp:/scratch (tmpfs) is mounted');
  });

  test('acknowledge leaves the node alone, also while its mounter is down', async () => {
    const daemon = await node.start();
    await node.mounted('job', [mount(at('a'))]);
    await eventually(() => node.proxy.writes.some(({ resource, code }) => resource === 'configmaps' && code));
    await daemon.stop();
    await node.remove('job');
    await node.create('next', [mount(at('b'))]);

    const other = await cluster.namespace(node.name);
    const addresses = ['--metrics-bind-address=0', '--health-probe-bind-address=0'];
    const standIn = cluster.spawn([
      process.execPath,
      BIN,
      'acknowledge',
      `--namespace-prefix=${node.name}`,
      ...addresses,
    ]);
    await objectsOf(cluster.api, other).mounted('job', [mount()]);
    await eventually(() => standIn.output().includes('Not acknowledging'));
    await standIn.stop('SIGTERM');
    expect((await node.get('job'))?.metadata.finalizers).toHaveLength(1);
    expect((await node.get('next'))!.status).toBeUndefined();
  });

  test("other nodes' objects are not touched, and one that is moved away is unmounted", async () => {
    const [here, elsewhere] = [node.name, 'default'].map((space) =>
      clientMount(space, 'x', [mount(at('x'))]),
    );
    const foreign = [
      await cluster.api.create(ClientMount, { ...here!, spec: { ...here!.spec, node: 'other' } }),
      await cluster.api.create(ClientMount, { ...elsewhere!, spec: here!.spec }),
    ];
    await node.start();
    await node.mounted('moved', [mount(at('a'))]);
    await checkedAgain('a');
    for (const object of foreign) expect(await cluster.api.get(ClientMount, object.metadata)).toEqual(object);

    await node.edit('moved', { node: 'other' });
    await eventually(async () => (await node.get('moved'))!.status!.error?.severity === 'Fatal');
    await expectNothingLeft();
    await node.deleted('moved');
  });

  test('symlinks are refused, files keep their bytes, and invalid objects can be deleted', async () => {
    await node.addVolume('vg/raw');
    await node.sh('mkdir ../outside; ln -s ../outside link; echo precious > file');
    await node.start();
    await node.create('link', [mount({ ...at('link/a'), ...OWNED })]);
    await node.create('outside', [mount({ mountPath: `${node.stage}/outside` })]);
    await cluster.api.create(ClientMount, { metadata: { namespace: node.name, name: 'empty' } });
    await node.mounted('file', [volume('none', 'vg/raw', at('file'))]);

    await node.fails('link', 'is a symlink');
    for (const name of ['outside', 'empty'])
      await eventually(async () =>
        expect((await node.get(name))!.status?.error).toMatchObject({ type: 'User', severity: 'Fatal' }),
      );
    for (const name of ['link', 'outside', 'empty', 'file']) await node.deleted(name);
    expect(await node.sh('ls ../outside; cat file')).toBe('precious');
    expect(await ran('mount')).toHaveLength(1);
    await expectNothingLeft();
  });
});
