import { expect, test } from '@jest/globals';
import { execute } from '@stowage/testing';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { ROOT } from '../src/workspace.ts';
import { env, scratchFolder } from './package/outside.ts';

const WRAPPER = join(ROOT, 'node_modules/.bin/kind');
const scratch = await scratchFolder();

/** An environment in which kind is this script. The real one is tried in kind.check.ts. */
async function withKind(script: string) {
  const folder = await mkdtemp(join(scratch, 'a folder '));
  await writeFile(join(folder, 'kind'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return { ...env, STOWAGE_KIND: folder };
}

test('`npx kind` passes arguments, input and the exit status through', async () => {
  const args = ['create', '', 'two words', '$HOME', '*', '--help', "it's"];
  const child = spawn('npx', ['kind', ...args], {
    cwd: ROOT,
    env: await withKind('printf "%s\\n" "$@"; cat; exit 42'),
  });
  child.stdin.end('input');
  const [output, [status]] = await Promise.all([child.stdout.toArray(), once(child, 'exit')]);
  expect(output.join('').split('\n')).toEqual([...args, 'input']);
  expect(status).toBe(42);
});

test("kind becomes the wrapper's own process, so that every signal reaches it", async () => {
  const child = spawn(WRAPPER, { env: await withKind('echo $$; exec cat') });
  const [pid] = await once(child.stdout, 'data');
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([null, 'SIGINT']);
  expect(Number(pid)).toBe(child.pid);
});

test('a folder without kind is named', async () => {
  await expect(execute(WRAPPER, [], { env: { ...env, STOWAGE_KIND: scratch } })).rejects.toThrow(
    `kind: STOWAGE_KIND names ${scratch}, which lacks kind`,
  );
});

test('without node_modules, even `npx --yes kind` asks the registry nothing', async () => {
  const checkout = join(scratch, 'checkout');
  await mkdir(checkout);
  for (const path of ['package.json', '.npmrc', 'tools/src/kind'])
    await cp(join(ROOT, path), join(checkout, path), { recursive: true });

  const asked = new Set();
  const registry = createServer((request, response) => {
    asked.add(request.url);
    response.writeHead(404).end();
  }).listen(0, '127.0.0.1');
  await once(registry, 'listening');
  const settings = {
    npm_config_registry: `http://127.0.0.1:${(registry.address() as AddressInfo).port}`,
    npm_config_cache: join(scratch, 'cache'),
    npm_config_noproxy: '127.0.0.1',
    npm_config_update_notifier: 'false',
  };
  // It ends with "not found", unless kind is on PATH.
  const npx = (name: string) =>
    execute('npx', ['--yes', name, 'version'], { cwd: checkout, env: { ...env, ...settings } }).catch(String);
  await npx('kind');
  await npx('any-other');
  registry.close();
  expect([...asked]).toEqual(['/any-other']);
});
