import { expect, test } from '@jest/globals';
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { acknowledge } from '../src/acknowledge.ts';
import { mount } from '../src/mount/service.ts';

test('neither mode is the default: without one the command prints its help', () => {
  const main = fileURLToPath(new URL('../src/main.ts', import.meta.url));
  const { stdout, stderr } = spawnSync(
    process.execPath,
    ['--conditions=@stowage/source', '--import=tsx', main],
    {
      encoding: 'utf8',
      env: { KUBECONFIG: '/nonexistent' },
    },
  );
  expect(stdout + stderr).toMatch(/^Usage: stowage-dws-clientmount[^]*\n {2}mount[^]*\n {2}acknowledge/);
});

test('a prefix that would match every namespace, or none, is refused', () => {
  const parse = (text: string) => acknowledge.flags['namespacePrefix']!.parse!(text, undefined);
  expect(parse('node-')).toBe('node-');
  for (const text of ['', 'Compute', 'compute*']) expect(() => parse(text)).toThrow("namespace's name");
});

test.each([
  ['nodeName', 'n1.example.org'],
  ['mountRoot', '/'],
  ['mountRoot', ''],
  ['allowOption', 'a b'],
  ['finalizer', 'no-domain'],
  ['commandTimeout', '0'],
  ['checkInterval', 'soon'],
])('the flag %s refuses "%s"', (name, text) => {
  expect(() => mount.flags[name]!.parse!(text, undefined)).toThrow(RangeError);
});

test('no retry waits longer than 10 s, since a workload manager would end the job', () => {
  const values = { checkInterval: 10 } as never;
  const controllers = [mount, acknowledge].flatMap((mode) => mode.operator('test', values).controllers);
  // That one only logs.
  const writers = controllers.filter(({ name }) => name !== 'real-nodes');
  expect(writers.map(({ maxBackoffMs }) => maxBackoffMs)).toEqual([10_000, 10_000, 10_000, 10_000]);
});
