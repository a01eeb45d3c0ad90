import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { eventually } from '@stowage/testing';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { COPY_SCRIPT } from '../src/migrate/job/copy-script.ts';

let folder: string;
const at = (path: string) => join(folder, path);
const shell = (script: string) => execFileSync('bash', ['-ec', script], { cwd: folder, encoding: 'utf8' });

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'stowage-copy-'));
  shell(String.raw`mkdir old new bin old/folder; cd old
    echo one >file; echo one >twin; ln file folder/hard; ln -s file soft; mkfifo pipe; truncate -s 1M holes
    echo odd >$'-a "b"\n\\ \xff $(c) *'; chmod 2750 folder; touch -h -d 2001-02-03 . folder file twin soft`);
});
afterEach(() => rmSync(folder, { recursive: true }));

/** Replaces a program with a script, in which the real one is still on the path. */
const wrap = (program: string, script: string) =>
  writeFileSync(at(`bin/${program}`), `#!/bin/bash\nPATH=\${PATH#*:}\n${script}\n`, { mode: 0o755 });

/** A shell command that gives a file of the working folder an attribute, which only tar can do everywhere. */
const tag = (file: string, name: string, value: string) =>
  `tar -c --format=posix --no-recursion --pax-option='SCHILY.xattr.${name}:=${value}' ${file} >${at('tag')}
   tar -x --overwrite --xattrs -pf ${at('tag')}`;

/** Runs the script with a `cp` that copies the tree, and then does some more in the copy. */
function copy(afterwards = '', { task = 'copy', drop = [] as string[] } = {}) {
  wrap('cp', `cp "$@" || exit; [ "$2" = ${at('old')}/. ] || exit 0; cd "$3"; ${afterwards}`);
  const env = { PATH: `${at('bin')}:${process.env['PATH']}`, TMPDIR: folder };
  const child = spawn('bash', ['-c', COPY_SCRIPT, 'move', task, at('old'), at('new'), ...drop], {
    env,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let errors = '';
  child.stderr.on('data', (text) => (errors += text));
  return {
    child,
    ended: once(child, 'close').then(([code]) => ({ code, lastWords: errors.trim().split('\n').at(-1) })),
  };
}

const listing = (side: string) =>
  shell(
    `cd ${side}; find . -name .snapshot -prune -o -printf '%p %y %m %T@ %l\\n' -type f -printf '%n\\n' | sort`,
  );

test('a tree arrives with its modes, times, links and holes, and with nothing added', async () => {
  mkdirSync(at('new/lost+found'));
  expect(await copy().ended).toEqual({ code: 0, lastWords: '' });
  expect(listing('new')).toBe(listing('old'));
  expect(statSync(at('new/holes')).blocks).toBeLessThan(100);
});

test('an empty volume is copied too', async () => {
  shell('rm -r old; mkdir old');
  expect((await copy().ended).code).toBe(0);
});

test.each([
  ['content', 'echo two >twin; touch -r file twin'],
  ['mode', 'chmod g-s folder'],
  ['time', 'touch file'],
  ['symbolic link', 'ln -sf twin soft; touch -h -r file soft .'],
  ['hard link', 'ln -f twin folder/hard; touch -r file folder'],
  ['set of files', 'rm pipe; touch -r file .'],
  ['number of files', 'touch more; touch -r file .'],
])('a copy with another %s is found out and removed', async (_, damage) => {
  expect(await copy(damage).ended).toEqual({
    code: 1,
    lastWords: expect.stringMatching(/^the copy differs: it /),
  });
  expect(readdirSync(at('new'))).toEqual([]);
});

test("a failure of cp is told in cp's words", async () => {
  const { ended } = copy('echo "cp: No space left on device" >&2; exit 1');
  expect(await ended).toEqual({ code: 1, lastWords: 'cp: No space left on device' });
});

test.each(['tar', 'sha256sum', 'sync'])('a copy does not count as verified if %s fails', async (tool) => {
  writeFileSync(at(`bin/${tool}`), '#!/bin/bash\necho broken >&2; exit 2', { mode: 0o755 });
  expect((await copy().ended).code).toBe(1);
  expect(readdirSync(at('new'))).toEqual([]);
});

test("a driver's folders and mode are neither data nor a difference", async () => {
  shell('mkdir -p new/.snapshot/hourly new/folder old/.snapshot; chmod 3777 new; touch -d 2001-02-03 old');
  expect(await copy('', { task: 'check' }).ended).toEqual({ code: 0, lastWords: '' });
  expect(await copy('touch ../.snapshot/hourly/file').ended).toEqual({ code: 0, lastWords: '' });
  expect(listing('new')).toBe(listing('old'));
  expect(readdirSync(at('new/.snapshot'))).toEqual(['hourly']);
});

test.each([
  ['check', 'lost+found'],
  ['copy', 'neighbour'],
  ['copy', '.snapshot'],
])("%s refuses a target with someone's file in %s, which stays", async (task, place) => {
  shell(`mkdir new/${place}; echo theirs >new/${place}/ledger`);
  expect(await copy('', { task }).ended).toEqual({
    code: 4,
    lastWords: `the new volume is not empty: it holds ${place}/ledger`,
  });
  expect(shell(`cd new; find . -mindepth 1; cat ${place}/ledger`)).toBe(
    `./${place}\n./${place}/ledger\ntheirs\n`,
  );
});

test.each([
  ['succeeds', ''],
  ['fails', 'echo full >&2'],
])('a file that someone adds in mid-copy stays, under one of our names too, when cp %s', async (_, more) => {
  expect((await copy(`echo theirs >../file; ${more}`).ended).code).toBe(4);
  expect([readdirSync(at('new')), readFileSync(at('new/file'), 'utf8')]).toEqual([['file'], 'theirs\n']);
});

test('snapshots that both volumes show are named before the copy', async () => {
  shell('mkdir -p {old,new}/.snapshot/hourly; touch old/.snapshot/hourly/file');
  expect((await copy(`touch ${at('copied')}`).ended).lastWords).toMatch(
    /both volumes have a folder .snapshot/,
  );
  expect(existsSync(at('copied'))).toBe(false);
});

test("a snapshot of an earlier try is nobody's data", async () => {
  shell('mkdir -p new/.snapshot/hourly/.move-copy; touch new/.snapshot/hourly/.move-copy/file');
  expect(await copy().ended).toEqual({ code: 0, lastWords: '' });
});

test('a second try starts from an emptied staging folder', async () => {
  shell('mkdir new/.move-copy; touch new/.move-copy/leftover');
  expect((await copy('', { task: 'check' }).ended).code).toBe(0);
  expect((await copy().ended).code).toBe(0);
  expect(listing('new')).toBe(listing('old'));
});

describe('extended attributes', () => {
  const odd = `$'100%s "%d\\t'`;
  const refusal = (names: string) => ({
    code: 1,
    lastWords: `the new volume would lose extended attributes. To move without them, pass --drop-attributes=${names}`,
  });
  beforeEach(() => {
    shell(`cd old; touch ${odd}; ${tag(odd, 'user.a/[b]', 'one')}; ${tag('twin', 'user.colour', 'blue')}
      ${tag('.', 'user.root', 'top')}`);
  });

  test("arrive, the root's too, and one that only the target has is no difference", async () => {
    expect(await copy(tag('holes', 'user.own', 'x') + '; touch -r ../../old .').ended).toEqual({
      code: 0,
      lastWords: '',
    });
    expect(shell(`tar -c --xattrs -C new . | grep -a -o 'xattr.user.*' | sort`)).toBe(
      'xattr.user.a/[b]=one\nxattr.user.colour=blue\nxattr.user.own=x\nxattr.user.root=top\n',
    );
  });

  test.each([
    ['user.colour', () => tag('twin', 'user.colour', 'pink')],
    ['user.a??b?', () => tag(odd, 'user.a/[b]', 'two')],
  ])('are compared by value: %s', async (name, damage) => {
    expect(await copy(`${damage()}; touch -r ../../old .`).ended).toEqual(refusal(name));
    expect(readdirSync(at('new'))).toEqual([]);
  });

  test('that do not arrive are named, and dropped only on request', async () => {
    const lose = 'cp -p twin bare; mv bare twin; touch -r ../../old .';
    expect(await copy(lose).ended).toEqual(refusal('user.colour'));
    expect(await copy(lose, { drop: ['user.other', 'user.colour'] }).ended).toEqual({
      code: 0,
      lastWords: '',
    });
  });

  test('that the target cannot hold are named before the copy', async () => {
    wrap('tar', '[ "$1" != -x ] || set -- "$@" --xattrs-exclude=user.colour; exec tar "$@"');
    expect(await copy(`touch ${at('copied')}`).ended).toEqual(refusal('user.colour'));
    expect(existsSync(at('copied'))).toBe(false);
  });
});

test('a copy that is told to stop removes what it wrote, and may be tried again', async () => {
  const { child, ended } = copy('touch ../../copied; sleep 600');
  await eventually(() => existsSync(at('copied')));
  child.kill('SIGTERM');
  expect((await ended).code).toBe(143);
  expect(readdirSync(at('new'))).toEqual([]);
});
