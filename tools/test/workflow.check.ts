import { expect, test } from '@jest/globals';
import { ensurePrograms, execute } from '@stowage/testing';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ACTIONLINT } from '../src/toolsets.ts';
import { ROOT } from '../src/workspace.ts';

const { actionlint } = await ensurePrograms(ACTIONLINT);
const folder = join(ROOT, '.github/workflows');
const lint = (workflow: string) => execute(actionlint, ['-'], { input: workflow, cwd: ROOT });

test.each(await readdir(folder))('actionlint accepts %s, and would refuse it with a typo', async (file) => {
  const workflow = await readFile(join(folder, file), 'utf8');
  expect(await lint(workflow)).toBe('');
  await expect(lint(workflow.replace('runs-on', 'run-on'))).rejects.toThrow('unexpected key "run-on"');
});
