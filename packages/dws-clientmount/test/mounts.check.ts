import { afterAll, afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { eventually } from '@stowage/testing';
import { spawnSync } from 'node:child_process';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { parseAllDocuments } from 'yaml';
import { ClientMount, FINALIZER } from '../src/api.ts';
import { clientMount, lustre, mount, NNF_LABELS, OWNED, readyIn, reference, volume } from './fixtures.ts';
import { BIN } from './node/mounter.ts';
import { startSite, type Node } from './node/node.ts';

const { cluster, addNode } = await startSite();
afterAll(() => cluster.stop());

let node: Node;
beforeEach(async () => {
  node = await addNode();
});
afterEach(() => node.stop());

const at = (path: string) => ({ mountPath: `${node.root}/${path}` });
const ran = async (start: string | RegExp) =>
  (await node.commands()).filter((command) =>
    typeof start === 'string' ? command.startsWith(`${start} `) : start.test(command),
  );
const expectNothingLeft = async () => expect([await node.mounts(), await node.remains()]).toEqual([[], []]);
const readiness = ({ mounts }) => mounts.map(({ state, ready }) => `${state} ${ready}`);

/** Waits until the daemon has looked at a mount twice more, and so has made a whole pass. */
async function checkedAgain(path: string) {
  const checks = async () => (await ran('stat')).filter((command) => command.endsWith(`/${path}`)).length;
  const before = await checks();
  await eventually(async () => (await checks()) >= before + 2);
}

/** Keeps a mount busy, as a job's process does. */
async function occupy(path: string) {
  const user = node.spawn([
    'sh',
    '-c',
    'cd "$1" && echo in && exec sleep infinity',
    'sh',
    at(path).mountPath,
  ]);
  await eventually(() => user.output().includes('in'));
  return user;
}

/** Makes a command wait until it is let go. In a session of its own, it outlives the daemon's SIGKILL. */
async function hang(command: string, { unkillable = false, on = '' } = {}) {
  const gate = `${node.stage}/gate-${command}`;
  await writeFile(gate, '');
  const wait = `${unkillable ? 'setsid ' : ''}sh -c 'while [ -e ${gate} ]; do sleep 0.1; done'`;
  await node.hook(command, `case "$*" in *${on}*) ${wait} ;; esac`);
  return () => rm(gate);
}

describe('devices', () => {
  test('what is written to xfs is there after unmounting and mounting again', async () => {
    await node.addVolume('job-vg/data');
    await node.start();
    await node.mounted('job', [volume('xfs', 'job-vg/data', { ...at('a/b'), ...OWNED, options: 'noatime' })]);
    expect(await node.sh('stat -c %u:%g a/b; findmnt -no OPTIONS a/b')).toMatch(
      /^1000:3000000000\n.*noatime/,
    );
    expect(node.proxy.writes.map(({ subresource }) => subresource)).toEqual([undefined, 'status']);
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

  test('unmounting succeeds when the volume has been withdrawn, or lvmlockd has ended', async () => {
    for (const name of ['gone', 'shared']) await node.addVolume(`${name}/lv`);
    await node.start();
    await node.mounted('job', [volume('xfs', 'gone/lv', at('a')), volume('gfs2', 'shared/lv', at('b'))]);
    await node.sh('rm -r ../volumes/gone');
    await node.hook('vgchange', 'echo "  WARNING: lvmlockd process is not running." >&2; exit 5');
    await node.deleted('job');
    expect(await node.mounts()).toEqual([]);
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

describe('the record', () => {
  test('an edited or removed entry is unmounted, an unchanged or broken one is not', async () => {
    await node.addVolume('vg/lv');
    await node.start();
    const kept = mount(at('kept'));
    await node.mounted('job', [volume('xfs', 'vg/lv', at('old')), mount(at('removed')), kept]);
    await node.sh('touch kept/file');
    await node.edit('job', { mounts: [kept, volume('xfs', 'vg/lv', at('new'))] });
    await node.reports('job', readyIn('mounted', 2));
    expect(await node.mounts()).toEqual(['kept tmpfs', 'new xfs']);

    await node.edit('job', { mounts: [{ ...kept, userID: -1 }] });
    await eventually(async () => (await node.get('job'))!.status!.error?.severity === 'Fatal');
    expect([await node.mounts(), await node.sh('ls kept')]).toEqual([['kept tmpfs'], 'file']);
    await node.deleted('job');
    await expectNothingLeft();
  });

  test('nested mounts are made from the outside in and removed from the inside out', async () => {
    await node.addVolume('vg/lv');
    await node.start();
    const inner = mount(at('a/b/c'));
    await node.mounted('job', [inner]);
    await node.edit('job', { mounts: [inner, volume('xfs', 'vg/lv', at('a'))] });
    await node.reports('job', readyIn('mounted', 2));
    expect(await node.sh('stat -fc %T a a/b/c')).toBe('xfs\ntmpfs');
    await node.deleted('job');
    expect((await ran('umount')).map((command) => command.split('/').at(-1))).toEqual(['c', 'c', 'a']);
    await expectNothingLeft();
  });

  test('an object that loses its finalizer and goes is swept, while the daemon is down or up', async () => {
    const finalizer = 'nnf.cray.hpe.com/nnf_clientmount';
    await node.addVolume('vg/lv');
    const daemon = await node.start(`--finalizer=${finalizer}`);
    await node.mounted('down', [volume('xfs', 'vg/lv', at('down'))]);
    for (const name of ['up', 'stays']) await node.mounted(name, [mount(at(name))]);
    expect((await node.get('up'))!.metadata.finalizers).toEqual([finalizer]);
    const strip = async (name: string) => {
      await node.remove(name);
      await node.patch(name, { metadata: { finalizers: null } });
    };
    await daemon.stop();
    await strip('down');
    await node.start(`--finalizer=${finalizer}`);
    await eventually(async () => expect(await node.remains()).toEqual(['stays', 'up']));

    const user = await occupy('up');
    await strip('up');
    await user.stop();
    await eventually(async () => expect(await node.remains()).toEqual(['stays']));
    expect(await node.mounts()).toEqual(['stays tmpfs']);
  });

  test('a damaged record is reported and unmounts nothing, with or without its object', async () => {
    const daemon = await node.start();
    for (const name of ['job', 'orphan'])
      await node.mounted(name, [mount({ ...at(name), options: 'flock' })]);
    await daemon.stop();
    const file = (name: string) => `${node.stateDir}/records/${name}`;
    const sound = await readFile(file('job'), 'utf8');
    await writeFile(file('job'), sound.replace('flock', 'glock'));
    await writeFile(file('orphan'), '{"version": 1, "sha');
    await writeFile(file('job.bak'), sound);
    await node.patch('orphan', { metadata: { finalizers: null } });
    for (const name of ['job', 'orphan']) await node.remove(name);

    const restarted = await node.start('--metrics-bind-address=127.0.0.1:0');
    await node.fails('job', `The record ${file('job')} is damaged`);
    for (const name of ['orphan', 'job.bak'])
      await eventually(() => restarted.output().includes(`The record ${file(name)} is damaged`));
    const [, port] = /"metrics":(\d+)/.exec(restarted.output())!;
    const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
    expect(metrics).toContain('\nstowage_clientmount_damaged_records 3\n');
    expect(await ran('umount')).toEqual([]);

    await writeFile(file('job'), sound);
    await node.gone('job');
    expect(await node.mounts()).toEqual(['orphan tmpfs']);
  });

  test('a mount that is out of sight, as its root is no longer given to the pod, is not forgotten', async () => {
    const [former, mountPath] = [`${node.stage}/former`, `${node.stage}/former/a`];
    const daemon = await node.start(`--mount-root=${former}`);
    await node.mounted('job', [mount({ mountPath })]);
    await daemon.stop();
    await node.sh('mkdir aside; mount -n --move ../former/a aside');
    const blind = await node.start();
    await node.remove('job');
    await node.fails('job', `${former} is no longer a mount root`);
    expect(await node.remains()).toEqual(['job']);

    await blind.stop();
    await node.sh('mount -n --move aside ../former/a');
    await node.start(`--mount-root=${former}`);
    await node.gone('job');
    expect(await node.sh('ls ../former')).toBe('');
  });

  test('nothing is mounted that could not be recorded', async () => {
    await node.sh('mkdir -p ../state/records; mount -n -t tmpfs -o ro full ../state/records');
    await node.start();
    await node.create('job', [mount(at('a'))]);
    await node.fails('job', 'read-only file system');
    expect(await node.commands()).toEqual([]);
  });

  test('a second daemon on the same record does not start, nor one whose record a mount could cover', async () => {
    await node.start();
    const [second, covered] = [node.launch(), node.launch(`--state-dir=${node.root}/state`)];
    expect([await second.exited, await covered.exited]).toEqual([1, 1]);
    expect(second.output()).toContain('Another mounter is using');
    expect(covered.output()).toContain('must not lie in one another');
  });
});

describe('the command', () => {
  const bin = (...args: string[]) => spawnSync(process.execPath, [BIN, ...args], { encoding: 'utf8' });

  test('it needs a mount root, and has no dry run and no election', async () => {
    const rootless = [
      '--node-name=n1',
      `--state-dir=${node.stateDir}`,
      `--kubeconfig=${node.proxy.kubeconfig}`,
    ];
    expect(bin('mount', ...rootless)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--mount-root'),
    });
    for (const flag of ['--dry-run', '--leader-elect']) expect(await node.launch(flag).exited).toBe(2);
  });

  test("the systemd unit's flags exist, and it asks for no mount namespace", async () => {
    const unit = await readFile(
      new URL('../systemd/stowage-dws-clientmount.service', import.meta.url),
      'utf8',
    );
    const flags = unit.replace('${NODE_NAME}', 'n1').match(/(?<=^ {2})--\S+/gm)!;
    expect(bin('rbac', 'mount', ...flags)).toMatchObject({ status: 0, stderr: '' });
    expect(unit).not.toMatch(/^(Private|Protect|ReadOnly|ReadWrite|Inaccessible|Bind|MountFlags)/m);
  });

  test('one node needs rights in its own namespace only', () => {
    const roles = parseAllDocuments(bin('rbac', 'mount', '--node-name=n1').stdout).map((role) => role.toJS());
    expect(roles).toMatchObject([{ kind: 'Role', metadata: { namespace: 'n1' } }]);
  });
});

describe('busy and hung mounts', () => {
  test('a busy mount is Major and keeps its finalizer, until its user ends', async () => {
    await node.addVolume('vg/lv');
    await node.start();
    await node.mounted('job', [volume('xfs', 'vg/lv', at('a'))]);
    const user = await occupy('a');
    await node.remove('job');
    expect(readiness(await node.fails('job', 'target is busy'))).toEqual(['unmounted false']);
    await node.mounted('other', [mount(at('b'))]);
    expect(await node.mounts()).toEqual(['a xfs', 'b tmpfs']);
    await user.stop();
    await node.gone('job');
    expect(await node.remains()).toEqual(['other']);
  });

  test('a command past its deadline is killed with its helpers', async () => {
    await node.start('--command-timeout=2');
    const mend = await node.hook('mount', 'echo "no answer from the MGS" >&2; sleep 3600');
    await node.create('job', [mount(at('a'))]);
    await node.fails('job', 'mount did not finish in 2 s: no answer from the MGS');
    // A helper that lived on would still hold the lock.
    await mend();
    await node.reports('job', readyIn('mounted'));
  });

  test('no second command joins one that cannot be killed, after a restart too', async () => {
    const daemon = await node.start('--command-timeout=2');
    const letGo = await hang('mount', { unkillable: true });
    await node.create('job', [mount(at('a'))]);
    await node.fails('job', 'is still running');
    await daemon.stop();
    await node.remove('job');
    await node.start();
    await node.fails('job', `Cannot unmount ${at('a').mountPath}: An earlier command`);
    expect(await ran('mount')).toHaveLength(1);
    await letGo();
    await node.gone('job');
    await expectNothingLeft();
  });

  test('a mount command that outlives the daemon is not repeated', async () => {
    await node.addVolume('vg/raw');
    const daemon = await node.start();
    const letGo = await hang('mount');
    await node.create('job', [volume('none', 'vg/raw', at('raw'))]);
    await eventually(async () => (await ran('mount')).length > 0);
    await daemon.stop();
    await node.start();
    await node.fails('job', 'is still running');
    await letGo();
    await node.reports('job', readyIn('mounted'));
    expect([await ran('mount'), await node.mounts()].map(({ length }) => length)).toEqual([1, 1]);
  });

  test('many hung mounts delay no other object, not even of the same volume group', async () => {
    for (const name of ['a', 'b']) await node.addVolume(`vg/${name}`);
    await node.start('--command-timeout=3600');
    const letGo = await hang('mount', { on: 'hung' });
    await node.create('hung', [volume('xfs', 'vg/a', at('hung'))]);
    for (let i = 0; i < 17; i++) await node.create(`hung-${i}`, [mount(at(`hung-${i}`))]);
    await eventually(async () => (await ran('mount')).length === 18);
    await node.mounted('healthy', [volume('xfs', 'vg/b', at('healthy'))]);
    await node.deleted('healthy');
    await letGo();
    await eventually(async () => expect(await node.mounts()).toHaveLength(18));
  });

  test('a mounted file system that stops answering is Major', async () => {
    await node.start('--command-timeout=2');
    await node.mounted('job', [mount(at('a'))]);
    const letGo = await hang('stat');
    await node.fails('job', 'stat did not finish');
    await letGo();
    await node.reports('job', readyIn('mounted'));
  });
});
