import { afterEach, beforeEach, expect, test } from '@jest/globals';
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
import { COPY_SCRIPT } from '../src/migrate/copy-script.ts';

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

/** Runs the script with a `cp` that does its work, and then some more in the target. */
function copy(afterwards = '') {
  const wrapper = `#!/bin/bash\nPATH=\${PATH#*:}; cp "$@" && cd "$3" && { :; ${afterwards}\n}`;
  writeFileSync(at('bin/cp'), wrapper, { mode: 0o755 });
  const env = { PATH: `${at('bin')}:${process.env['PATH']}`, TMPDIR: folder };
  const child = spawn('bash', ['-c', COPY_SCRIPT, 'move', at('old'), at('new')], {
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

test('a tree arrives with its modes, times, links and holes, and with nothing added', async () => {
  mkdirSync(at('new/lost+found'));
  expect(await copy().ended).toEqual({ code: 0, lastWords: '' });
  const listing = (side) => shell(`cd ${side}; find . -printf '%p %y %m %n %T@ %l\\n' | sort`);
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

test("a target that holds someone's files is refused, and they stay", async () => {
  shell('mkdir new/lost+found; echo theirs >new/lost+found/file');
  expect(await copy().ended).toEqual({ code: 1, lastWords: 'the new volume is not empty' });
  expect(readFileSync(at('new/lost+found/file'), 'utf8')).toBe('theirs\n');
});

test('a second try starts from an emptied target', async () => {
  shell('touch new/.move new/leftover');
  expect((await copy().ended).code).toBe(0);
  expect(existsSync(at('new/leftover'))).toBe(false);
});

test('a copy that is told to stop removes what it wrote, and may be tried again', async () => {
  const { child, ended } = copy('touch ../copied; sleep 600');
  await eventually(() => existsSync(at('copied')));
  child.kill('SIGTERM');
  expect((await ended).code).toBe(143);
  expect(readdirSync(at('new'))).toEqual([]);
});
