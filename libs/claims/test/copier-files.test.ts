import { afterAll, afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readdirSync, renameSync, statSync } from 'node:fs';
import { asFailure, EXIT } from '../src/copier/contract.ts';
import { syncFileSystem } from '../src/copier/files/sync.ts';
import { SystemCalls, type Call } from '../src/copier/files/system-calls.ts';
import { BLOCK_BYTES } from '../src/copier/protocol.ts';
import { deviceTarget } from '../src/copier/receiver/device.ts';
import { Entries } from '../src/copier/receiver/entries.ts';
import { giveUp } from '../src/copier/receiver/serve.ts';
import { Staging } from '../src/copier/receiver/staging.ts';
import { Copy, Cut } from './copier/in-process.ts';
import { onThisMachine, SAMPLE, STAGING, Volumes } from './copier/volumes.ts';

const system = new SystemCalls();
let volumes: Volumes;
beforeEach(() => {
  volumes = new Volumes();
});
afterEach(() => volumes.remove());
afterAll(() => system.close());

const shell = (script: string) => volumes.shell(script);
const expectEqual = () => expect(volumes.manifest('new')).toEqual(volumes.manifest('old'));

/** A copy that has had one round, after which stamps vouch for all that it has read. */
async function copiedAhead(options?: ConstructorParameters<typeof Copy>[2]) {
  const copy = new Copy(volumes, system, options);
  await copy.rest();
  await copy.round();
  return copy;
}

/** The calls of a file system that says yes to some of them, and does nothing. */
const ignoring = (isIgnored: (call: Call) => boolean) =>
  ({
    make: (calls: Call[]) => system.make(calls.filter((call) => !isIgnored(call))),
  }) as unknown as SystemCalls;

/** How the receiver would end. */
async function outcome(work: () => unknown, staging?: Staging) {
  try {
    await work();
    return undefined;
  } catch (error) {
    const { exitCode, message } = staging ? giveUp(staging, error) : asFailure(error);
    return { exitCode, message };
  }
}

describe('what arrives', () => {
  test('an empty volume, without the lost+found of the new one', async () => {
    shell('mkdir new/lost+found');
    await new Copy(volumes, system).finish();
    expectEqual();
  });

  test('times to the nanosecond, also before 1970 and after 2038', async () => {
    shell(`cd old; ln -s a soft; touch -d '2001-02-03 04:05:06.123456789' a; touch -d '1969-12-31 23:59:58.25 UTC' b
      touch -h -d '1950-01-01 00:00:00.000000001' soft .; touch -d '2100-01-01 00:00:00.999999999' c`);
    await new Copy(volumes, system).finish();
    expectEqual();
  });

  test('sockets', async () => {
    shell(
      `perl -MSocket -e 'socket S, AF_UNIX, SOCK_STREAM, 0; bind S, pack_sockaddr_un "old/socket" or die'`,
    );
    await new Copy(volumes, system).finish();
    expect(statSync(volumes.at('new/socket')).isSocket()).toBe(true);
    expectEqual();
  });

  test('holes, in small files and in large ones', async () => {
    shell(
      'cd old; truncate -s 200K small; truncate -s 8M large; echo x | tee -a small >>large; truncate -s 9M large',
    );
    await new Copy(volumes, system).finish();
    expectEqual();
    for (const name of ['small', 'large'])
      expect(statSync(volumes.at(`new/${name}`)).blocks).toBeLessThan(100);
  });

  test('the space of zeros that a large file has reserved', async () => {
    shell('head -c 2M /dev/zero >old/reserved; sync old/reserved');
    await new Copy(volumes, system).finish();
    expectEqual();
    const isDense = (side: string) => statSync(volumes.at(`${side}/reserved`)).blocks >= 4096;
    expect(isDense('new')).toBe(isDense('old'));
  });

  test('ACLs, and none that only the copy would inherit', async () => {
    // The owner, user 1234, the group, the mask and others.
    const acl =
      '02000000' + '01000700ffffffff02000600d204000004000500ffffffff10000700ffffffff20000000ffffffff';
    shell(`tag new system.posix_acl_default ${acl}; cd old; mkdir shared; touch plain own shared/earlier
      tag own system.posix_acl_access ${acl}; tag shared system.posix_acl_default ${acl}; touch shared/heir`);
    const copy = await copiedAhead();
    shell('cd old; mkdir moved; mv plain moved shared; chmod g-w own');
    await copy.finish();
    expect(volumes.manifest('new').filter((line) => line.includes('posix_acl'))).toHaveLength(3);
    expectEqual();
  });
});

describe('later rounds', () => {
  test('read only what has changed, where the file system shows that', async () => {
    shell(SAMPLE);
    const copy = await copiedAhead();
    const all = Number(shell('find old ! -type d -printf x | wc -c'));
    expect(await copy.round()).toEqual({ read: copy.tree.showsChanges ? 0 : all, sent: 0 });
    shell('echo two >old/twin; touch -r old/file old/twin');
    expect(await copy.finish()).toEqual({ read: copy.tree.showsChanges ? 1 : all, sent: 4 });
    expectEqual();
  });

  test('send one block of a large file that changes a little, and none after a rename', async () => {
    shell('mkdir old/a; seq 400000 >old/a/large');
    const copy = await copiedAhead();
    shell('echo x | dd of=old/a/large bs=1 seek=1500000 conv=notrunc status=none');
    expect((await copy.round()).sent).toBe(BLOCK_BYTES);
    shell('mv old/a/large old/a/renamed; mv old/a old/b');
    expect((await copy.finish()).sent).toBe(0);
    expectEqual();
  });

  test('send again what a large file has lost and got back', async () => {
    shell('seq 400000 >old/large');
    const copy = await copiedAhead();
    shell('truncate -s 1M old/large');
    await copy.round();
    shell('seq 400000 >old/large');
    await copy.finish();
    expectEqual();
  });

  test('see a write through a mapping whose page was dirty before the first reading', async () => {
    shell('echo 0 >old/mapped');
    // It reads each byte of its input into the mapping.
    const script = `$| = 1; open F, '+<', $ARGV[0] or die; $page = syscall(${onThisMachine(9, 222)}, 0, 4096, 3, 1, fileno F, 0);
      print 'done' while syscall(${onThisMachine(0, 63)}, 0, $page, 1) > 0`;
    const writer = spawn('perl', ['-e', script, volumes.at('old/mapped')]);
    const write = (byte: string) => Promise.all([once(writer.stdout, 'data'), writer.stdin.write(byte)]);
    try {
      await write('1');
      const copy = await copiedAhead({ sync: syncFileSystem });
      await write('2');
      await copy.finish();
      expect(shell('cat new/mapped')).toBe('2\n');
    } finally {
      writer.kill();
    }
  });

  test('keep a hard link whose folder was away during a round that was cut short', async () => {
    shell('mkdir -p old/a old/b other; echo x >old/a/file; ln old/a/file old/b/file; echo y >other/file');
    const copy = await copiedAhead();
    shell('mv old/a old/b .; mv other old/a');
    let calls = 0;
    // The first two calls are the scan's.
    const pace = async () => {
      if (++calls > 2) throw new Cut();
    };
    await expect(copy.round({ pace })).rejects.toThrow(Cut);
    shell('mv old/a other; mv a b old');
    await copy.finish();
    expectEqual();
  });

  test.each([
    ['a write to a file', () => appendFileSync(volumes.at('old/file'), 'more')],
    ['a rename', () => renameSync(volumes.at('old/file'), volumes.at('old/other'))],
  ])('%s fails the last', async (_, change) => {
    shell('echo one >old/file');
    const copy = new Copy(volumes, system);
    await copy.rest();
    let calls = 0;
    // The second call comes when the file is open.
    const pace = async () => void (++calls === 2 && change());
    await expect(copy.round({ last: true, pace })).rejects.toThrow(
      /^something still writes to the old volume, at .*file"$/,
    );
  });

  test('an inode that differs under its second name fails the last', async () => {
    // Files are opened 200 at a time, so the second name is opened after the first is done.
    shell('cd old; touch {1..200}; mkdir folder; ln 1 folder/second');
    const copy = new Copy(volumes, system);
    await copy.rest();
    let calls = 0;
    const pace = async () => void (++calls === 202 && appendFileSync(volumes.at('old/1'), 'more'));
    await expect(copy.round({ last: true, pace })).rejects.toThrow(
      'something still writes to the old volume',
    );
  });
});

describe('the read-back', () => {
  test('finds content that was not kept', () => {
    const target = deviceTarget('/dev/zero', true);
    expect(() => target.apply([{ type: 'write', path: '', offset: 512, data: Buffer.from('x') }])).toThrow(
      'the copy differs at byte 512',
    );
  });

  test('finds a time that was not kept, and the copy is erased', async () => {
    shell('touch -d 2001-02-03 old/file');
    const copy = new Copy(volumes, system, { calls: ignoring(([name]) => name === 'utimensat') });
    expect(await outcome(() => copy.finish(), copy.staging)).toEqual({
      exitCode: EXIT.failed,
      message: expect.stringMatching(/^the copy differs in the time of .*file"$/),
    });
    expect(readdirSync(volumes.new)).toEqual([]);
  });

  test.each([
    ['names', 'touch more'],
    ['names', 'rm twin'],
    ['mode', 'mkfifo later'],
  ])('finds other %s after `%s` in the copy', async (what, damage) => {
    shell(SAMPLE);
    const copy = await copiedAhead();
    shell(`touch old/later; cd new/${STAGING}/tree; ${damage}`);
    await expect(copy.finish()).rejects.toThrow(`the copy differs in the ${what} `);
  });

  test('names attributes that do not arrive, which are dropped only on request', async () => {
    shell(SAMPLE);
    const calls = ignoring(([name, , attribute]) => name === 'lsetxattr' && `${attribute}` === 'user.colour');
    await expect(
      new Copy(volumes, system, { calls, drop: ['user.c', 'user.colour.'] }).round(),
    ).rejects.toThrow(
      'the new volume would lose extended attributes. To move without them, pass --drop-attributes=user.colour',
    );
    await new Copy(volumes, system, { calls, drop: ['user.other', 'u?er.c*'] }).finish();
    expect(volumes.manifest('new')).toEqual(
      volumes.manifest('old').filter((line) => !line.includes('user.colour')),
    );
  });
});

describe('the root of the new volume', () => {
  beforeEach(() => void shell(SAMPLE));

  test("a driver's folders and mode are neither data nor a difference", async () => {
    shell('mkdir -p new/.snapshot/hourly new/folder old/.snapshot; chmod 3777 new');
    const copy = await copiedAhead();
    shell('touch new/.snapshot/hourly/file');
    await copy.finish();
    expectEqual();
    expect(readdirSync(volumes.at('new/.snapshot'))).toEqual(['hourly']);
  });

  test.each(['lost+found', 'neighbour', '.snapshot'])(
    "someone's file in %s is refused, and stays",
    async (place) => {
      shell(`mkdir new/${place}; echo theirs >new/${place}/ledger`);
      expect(await outcome(() => new Copy(volumes, system))).toEqual({
        exitCode: EXIT.notEmpty,
        message: `the new volume is not empty: it holds ${place}/ledger`,
      });
      expect(shell(`ls -A new; cat new/${place}/ledger`)).toBe(`${place}\ntheirs\n`);
    },
  );

  test.each(['file', 'ledger'])("someone's %s that comes in mid-copy stays, and ours go", async (name) => {
    const copy = await copiedAhead();
    shell(`echo theirs >new/${name}`);
    expect((await outcome(() => copy.finish(), copy.staging))?.exitCode).toBe(EXIT.notEmpty);
    expect(shell(`ls -A new; cat new/${name}`)).toBe(`${name}\ntheirs\n`);
  });

  test("a published copy is neither erased nor taken for someone's files", async () => {
    const copy = new Copy(volumes, system);
    await copy.finish();
    expect(giveUp(copy.staging, new Error('stopped')).message).toBe('stopped');
    expectEqual();
  });

  test('snapshots that both volumes show are named before the last round', async () => {
    shell('mkdir -p {old,new}/.snapshot/hourly; touch old/.snapshot/hourly/file');
    await expect(copiedAhead()).rejects.toThrow('both volumes have a folder ".snapshot"');
  });

  test.each([STAGING, `.snapshot/hourly/${STAGING}`])(
    "what an earlier try left in %s is nobody's data",
    async (place) => {
      shell(`mkdir -p new/${place}/tree outside; touch new/${place}/tree/leftover outside/kept
      ln -s "$PWD/outside" new/${place}/tree/folder`);
      await new Copy(volumes, system).finish();
      expectEqual();
      expect(shell('ls outside')).toBe('kept\n');
    },
  );

  test.each(['', '.', '..', '../old'])('%j is refused as the name of the staging folder', (name) => {
    expect(() => new Staging(volumes.new, name, new Entries(system, () => false))).toThrow(
      'is no name for a staging folder',
    );
    expect(readdirSync(volumes.folder).sort()).toEqual(['new', 'old']);
  });
});
