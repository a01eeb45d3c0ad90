import { afterAll, expect, test } from '@jest/globals';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { findEndpoint } from '../src/client/kubeconfig.ts';

const folder = mkdtempSync(join(tmpdir(), 'kubeconfig-'));
afterAll(() => rmSync(folder, { recursive: true }));

function file(name: string, content: string | Buffer) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

const config = (name: string, port: number) => `apiVersion: v1
current-context: ${name}
contexts:
  - { name: ${name}, context: { cluster: shared, user: ${name}, namespace: team } }
clusters:
  - name: shared
    cluster:
      server: https://127.0.0.1:${port}
      certificate-authority: certs/ca.crt
users:
  - name: ${name}
    user:
      tokenFile: token
`;
const clean = config('one', 1001);

test.each([
  ['plain', clean],
  ['with Windows line ends', clean.replaceAll('\n', '\r\n')],
  ['with a byte order mark', `\ufeff${clean}`],
  ['as PowerShell saves it', Buffer.from(`\ufeff${clean}`, 'utf16le')],
  ['between document markers', `---\n${clean}---\n`],
  ['before a broken document, which kubectl never reads', `${clean}---\nusers: [\n`],
])('a kubeconfig %s is read, with paths relative to its folder', (_, content) => {
  expect(findEndpoint({ kubeconfig: file('spelling', content) }, {})).toMatchObject({
    server: new URL('https://127.0.0.1:1001'),
    cluster: { 'certificate-authority': join(folder, 'certs/ca.crt') },
    user: { tokenFile: join(folder, 'token') },
    namespace: 'team',
  });
});

test('a list in KUBECONFIG merges as for kubectl: the first definition wins, and missing files are passed over', () => {
  const env = {
    KUBECONFIG: [join(folder, 'absent'), file('a', clean), '', file('sub/b', config('two', 1002))].join(':'),
  };
  expect(findEndpoint({}, env).user).toEqual({ tokenFile: join(folder, 'token') });
  expect(findEndpoint({ context: 'two' }, env)).toMatchObject({
    server: new URL('https://127.0.0.1:1001'),
    user: { tokenFile: join(folder, 'sub/token') },
  });
});

test('the flag goes before KUBECONFIG, and that before the home folder', () => {
  file('home/.kube/config', config('home', 1003));
  const env = { HOME: join(folder, 'home') };
  const listed = { ...env, KUBECONFIG: file('listed', config('listed', 1002)) };
  expect(findEndpoint({}, env).server.port).toBe('1003');
  expect(findEndpoint({}, listed).server.port).toBe('1002');
  expect(findEndpoint({ kubeconfig: file('flag', clean) }, listed).server.port).toBe('1001');
});

test('with no kubeconfig at all, no address is guessed', () => {
  expect(() => findEndpoint({}, { HOME: folder })).toThrow(
    `There is no kubeconfig at ${folder}/.kube/config`,
  );
});

test.each([
  ['', /has no current context/],
  [clean.replace('current-context: one', 'current-context: gone'), /has no context named "gone"/],
  [clean.replace('cluster: shared', 'cluster: gone'), /has no cluster named "gone"/],
  [clean.replace('https://', 'ftp://'), /no http\(s\) server address/],
  ['clusters: 7', /"clusters" is not a list/],
  ['users:\n  - token: "s3cret\n', /^Cannot read the kubeconfig \S+: [^\n]*\(line \d\)$/],
])('a broken kubeconfig is refused with its cause (%#)', (content, message) => {
  const load = () => findEndpoint({ kubeconfig: file('broken', content) }, {});
  expect(load).toThrow(message);
  expect(load).not.toThrow(/s3cret/);
});

test('a later reading finds the same context, though the current one has changed', () => {
  const env = { KUBECONFIG: [file('first', clean), file('second', config('two', 1002))].join(':') };
  const { options } = findEndpoint({}, env);
  file('first', clean.replace('current-context: one', 'current-context: two'));
  expect(findEndpoint(options, env).options.context).toBe('one');
});

test('"no" does not turn the check of certificates off', () => {
  const kubeconfig = file(
    'no',
    clean.replace('certificate-authority: certs/ca.crt', 'insecure-skip-tls-verify: no'),
  );
  expect(findEndpoint({ kubeconfig }, {}).cluster).toEqual({ server: 'https://127.0.0.1:1001' });
});
