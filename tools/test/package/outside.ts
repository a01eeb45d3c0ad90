import { afterAll } from '@jest/globals';
import { execute } from '@stowage/testing';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

/** A user's environment: nothing of the checkout, or of the npm that runs the tests. */
export const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(?!config_(registry|cache|userconfig)$)|NX_|INIT_CWD$)/.test(name),
    ),
  ),
  PATH: process.env
    .PATH!.split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .join(delimiter),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_loglevel: 'error',
};

export const run = (cwd: string, program: string, ...args: string[]) => execute(program, args, { cwd, env });

/** An empty folder outside the checkout, until the file's tests end. */
export async function scratchFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'stowage-outside-'));
  afterAll(() => rm(folder, { recursive: true, force: true }));
  return folder;
}
