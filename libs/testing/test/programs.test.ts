import { afterAll, beforeEach, expect, test } from '@jest/globals';
import { CONTROL_PLANE, ensurePrograms } from '@stowage/testing';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const NAMES = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl'];
const root = mkdtempSync(join(tmpdir(), 'programs-'));
const script = (says: string) => `#!/bin/sh\necho ${says}\n`;
const sha256 = (bytes: Buffer | string) => createHash('sha256').update(bytes).digest('hex');

function folderOf(name: string, programs: Record<string, string>) {
  const folder = join(root, name);
  mkdirSync(folder, { recursive: true });
  for (const [program, text] of Object.entries(programs))
    writeFileSync(join(folder, program), text, { mode: 0o755 });
  return folder;
}
const setOf = (name: string, programs = NAMES) =>
  folderOf(name, Object.fromEntries(programs.map((program) => [program, script(name)])));

// A mirror that is laid out as the two projects' releases are.
const arch = process.arch === 'x64' ? 'amd64' : process.arch;
const release = `etcd-v3.6.5-linux-${arch}`;
folderOf(release, { etcd: script('downloaded'), etcdctl: script('unwanted') });
const archive = execFileSync('tar', ['-czf', '-', '-C', root, release]);
const published = (): Record<string, Buffer | string> => ({
  [`/etcd/v3.6.5/${release}.tar.gz`]: archive,
  '/etcd/v3.6.5/SHA256SUMS': `${sha256('other')}  etcd-v3.6.5-darwin-amd64.zip\n${sha256(archive)}  ${release}.tar.gz\n`,
  ...Object.fromEntries(
    NAMES.slice(1).flatMap((name) => [
      [`/kubernetes/v1.34.3/bin/linux/${arch}/${name}`, script('downloaded')],
      [`/kubernetes/v1.34.3/bin/linux/${arch}/${name}.sha256`, sha256(script('downloaded'))],
    ]),
  ),
});
let files = published();
const mirror = createServer(({ url = '' }, response) =>
  response.writeHead(url in files ? 200 : 404, { connection: 'close' }).end(files[url]),
);
await once(mirror.listen(0, '127.0.0.1'), 'listening');
const origin = `http://127.0.0.1:${(mirror.address() as AddressInfo).port}`;

let cache: string;
let progress: string[];
beforeEach(() => {
  [files, progress, cache] = [published(), [], mkdtempSync(join(root, 'cache-'))];
});
afterAll(() => {
  mirror.close();
  rmSync(root, { recursive: true });
});

const ensure = (env: NodeJS.ProcessEnv = {}) =>
  ensurePrograms(CONTROL_PLANE, {
    env: {
      XDG_CACHE_HOME: cache,
      STOWAGE_KUBERNETES_MIRROR: `${origin}/kubernetes`,
      STOWAGE_ETCD_MIRROR: `${origin}/etcd`,
      ...env,
    },
    progress: (line) => progress.push(line),
  });
const sources = async (env?: NodeJS.ProcessEnv) => [
  ...new Set(Object.values(await ensure(env)).map((path) => execFileSync(path).toString().trim())),
];

test('the named folder is used, and never PATH, which could hold any version', async () => {
  const PATH = setOf('path');
  expect(await sources({ PATH, STOWAGE_PROGRAMS: setOf('named') })).toEqual(['named']);
  expect(progress).toEqual([]);
  expect(await sources({ PATH })).toEqual(['downloaded']);
});

test('a named folder that lacks a program is an error that says which', async () => {
  await expect(ensure({ STOWAGE_PROGRAMS: setOf('partial', ['etcd', 'kubectl']) })).rejects.toThrow(
    /STOWAGE_PROGRAMS names .* lacks kube-apiserver, kube-controller-manager$/,
  );
});

test('without conda they are downloaded with progress, and once', async () => {
  expect(await sources()).toEqual(['downloaded']);
  expect(progress.filter((line) => line.startsWith('Downloading'))).toHaveLength(4);
  files = {};
  expect(await sources()).toEqual(['downloaded']);
});

test('two installs at once leave one whole cache', async () => {
  const [first, second] = await Promise.all([ensure(), ensure()]);
  expect(first).toEqual(second);
  expect(readdirSync(join(cache, 'stowage'))).toHaveLength(1);
});

test.each([`/etcd/v3.6.5/${release}.tar.gz`, `/kubernetes/v1.34.3/bin/linux/${arch}/kubectl`])(
  'a download that does not match its checksum installs nothing (%s)',
  async (path) => {
    files[path] = script('tampered');
    await expect(ensure()).rejects.toThrow(`${origin}${path} does not match its checksum`);
    expect(readdirSync(join(cache, 'stowage'))).toEqual([]);
  },
);

test('conda is preferred, and is asked for pinned versions from conda-forge alone', async () => {
  const copy = `/bin/mkdir "$5" && /bin/cp -r ${setOf('conda')} "$5/bin" && echo "$@" > "$5/arguments"`;
  const PATH = folderOf('has-mamba', { mamba: `#!/bin/sh\n${copy}\n` });
  expect(await sources({ PATH })).toEqual(['conda']);
  const recorded = join(dirname((await ensure()).etcd), '../arguments');
  expect(existsSync(recorded) && execFileSync('cat', [recorded]).toString()).toMatch(
    /--override-channels --channel conda-forge kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16/,
  );
});

test('where nothing works, one message gives each cause and says what to install', async () => {
  files = {};
  const PATH = folderOf('broken-conda', { conda: '#!/bin/sh\necho no channel >&2; exit 1\n' });
  await expect(ensure({ PATH })).rejects.toThrow(
    /^Cannot install .*conda failed: no channel; .*HTTP 404.*Install micromamba.*STOWAGE_PROGRAMS names\.$/,
  );
});
