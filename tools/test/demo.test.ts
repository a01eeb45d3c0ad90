import { expect, test } from '@jest/globals';
import { eventually, execute, tetheredFolder } from '@stowage/testing';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { runAllDemos } from '../src/demo/run.ts';
import { script } from '../src/process.ts';
import { CONTROLLER_NAMES } from '../src/workspace.ts';

test('npm start runs each demo, stays up for kubectl until Ctrl-C, and ignores the user’s kubeconfig', async () => {
  const folder = await tetheredFolder();
  const own = join(folder.path, 'kubeconfig');
  // Whatever read this would fail.
  writeFileSync(own, '{ not a kubeconfig');
  const [node, ...args] = script('tools/src/demo/main.ts');
  const demo = spawn(node!, args, {
    env: { ...process.env, KUBECONFIG: own },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(demo, 'exit');
  let output = '';
  demo.stdout.on('data', (chunk) => (output += String(chunk)));

  try {
    await eventually(() => output.includes('Ctrl-C') || demo.exitCode !== null, { withinMs: 500_000 });
    expect(output).toMatch(/All demos passed[^]*report -A[^]*binaries-pvc +Idle +nuxeo\/[^]*Could be freed/);
    const command = /^ {2}(\S.* --kubeconfig (\S+) get pvc.*)$/m.exec(output)!;
    expect(
      await execute('sh', ['-c', command[1]!], { env: { HOME: folder.path, PATH: process.env['PATH'] } }),
    ).toMatch(/^nuxeo +binaries-pvc +Bound/m);

    demo.kill('SIGINT');
    expect(await exited).toEqual([0, null]);
    expect([existsSync(dirname(command[2]!)), readFileSync(own, 'utf8')]).toEqual([
      false,
      '{ not a kubeconfig',
    ]);
  } finally {
    demo.kill('SIGKILL');
    await folder.remove();
  }
});

test('a demo that fails is named, and the others still run', async () => {
  const lines: string[] = [];
  const kubectl = () => Promise.reject(new Error('refused'));
  expect(await runAllDemos({ kubectl, hasNode: false, print: (line) => lines.push(line) })).toEqual(
    CONTROLLER_NAMES,
  );
  expect(lines.filter((line) => line.includes('FAILED: refused'))).toHaveLength(CONTROLLER_NAMES.length);
});
