import { messageOf } from '@stowage/reconcile';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { installWithConda } from './conda.ts';
import { installByDownload } from './download.ts';
import type { Installation, Toolset } from './toolset.ts';
import { which } from './which.ts';

interface ProgramOptions {
  /** Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
  /** Default: standard error. */
  progress?: (line: string) => void;
}

/**
 * Finds a toolset's programs, and installs them into the user's cache if need be. Resolves to their paths. All
 * come from one place, so that their versions fit: the folder that the toolset's variable names if that is set,
 * else the cache. `PATH` could hold any version.
 */
export async function ensurePrograms<Name extends string>(
  toolset: Toolset<Name>,
  { env = process.env, progress = toStderr }: ProgramOptions = {},
): Promise<Record<Name, string>> {
  const chosen = env[toolset.variable];
  if (chosen) return required(toolset, chosen, `${toolset.variable} names ${chosen}, which`);

  const home = env['XDG_CACHE_HOME'] ?? join(env['HOME'] ?? homedir(), '.cache');
  const cache = join(home, 'stowage', `${toolset.name}-${process.arch}`);
  if (!existsSync(cache)) await install(cache, { toolset, env, progress });
  return required(toolset, join(cache, 'bin'), `Remove ${cache} and try again: it`);
}

async function install(cache: string, options: Omit<Installation, 'prefix'>): Promise<void> {
  const { toolset, progress } = options;
  const failures: string[] = [];
  await mkdir(dirname(cache), { recursive: true });
  for (const installer of [installWithConda, installByDownload]) {
    // Staged and renamed, so that the cache is whole or absent, even if two processes install at once.
    const stage = await mkdtemp(`${cache}.partial-`);
    const prefix = join(stage, 'prefix');
    try {
      await installer({ ...options, prefix });
      required(toolset, join(prefix, 'bin'), 'the result');
      await rename(prefix, cache).catch((error: unknown) => {
        if ((error as NodeJS.ErrnoException).code !== 'ENOTEMPTY') throw error;
      });
      progress(`Installed into ${cache}`);
      return;
    } catch (error) {
      failures.push(messageOf(error).split('\n').slice(0, 3).join(' '));
    } finally {
      await rm(stage, { recursive: true, force: true });
    }
  }
  throw new Error(
    `Cannot install ${toolset.name} (${failures.join('; ')}). Install micromamba and try again, ` +
      `or put ${toolset.programs.join(', ')} in a folder that ${toolset.variable} names.`,
  );
}

function required<Name extends string>(
  { programs }: Toolset<Name>,
  folder: string,
  subject: string,
): Record<Name, string> {
  const missing = programs.filter((program) => !which(program, folder));
  if (missing.length > 0) throw new Error(`${subject} lacks ${missing.join(', ')}`);
  return Object.fromEntries(programs.map((name) => [name, resolve(folder, name)])) as Record<Name, string>;
}

function toStderr(line: string): void {
  process.stderr.write(`${line}\n`);
}
