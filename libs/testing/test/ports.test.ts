import { expect, test } from '@jest/globals';
import { execute } from '@stowage/testing';
import { reservePort } from '../src/control-plane/ports.ts';

test('two processes never get one port, though neither has bound it yet', async () => {
  const ours = await reservePort();
  const program = `console.log(await (await import('./libs/testing/src/control-plane/ports.ts')).reservePort([${ours}]))`;
  const theirs = Number(
    await execute(process.execPath, ['--import=tsx', '--input-type=module', '--eval', program]),
  );
  expect([theirs > 0, theirs === ours]).toEqual([true, false]);
});
