import { messageOf } from '@stowage/reconcile';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { installWithConda } from './conda.ts';
import { installByDownload } from './download.ts';
import { pathFolders, which } from './search.ts';
import type { Installation, Toolset } from './toolset.ts';

interface ProgramOptions {
  /** Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
  /** Default: standard error. */
  progress?: (line: string) => void;
}

/**
 * Finds a toolset's programs, and installs them into the user's cache if need be. Resolves to their paths. All
 * come from one place, so that their versions fit: the folder that the toolset's variable names if that is set,
 * else `PATH`, else the cache.
 */
export async function ensurePrograms<Name extends string>(
  toolset: Toolset<Name>,
  { env = process.env, progress = toStderr }: ProgramOptions = {},
): Promise<Record<Name, string>> {
  const chosen = env[toolset.variable];
  if (chosen) return required(toolset, chosen, `${toolset.variable} names ${chosen}, which`);

  const home = env['XDG_CACHE_HOME'] ?? join(env['HOME'] ?? homedir(), '.cache');
  const cache = join(home, 'stowage', `${toolset.name}-${process.arch}`);
  const found =
    allIn(toolset, toolset.ignorePath ? [] : pathFolders(env)) ?? allIn(toolset, [join(cache, 'bin')]);
  if (found) return found;

  await install(cache, { toolset, env, progress });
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

function allIn<Name extends string>(
  { programs }: Toolset<Name>,
  folders: readonly string[],
): Record<Name, string> | undefined {
  const paths = programs.map((program) => [program, which(program, folders)] as const);
  return paths.every(([, path]) => path) ? (Object.fromEntries(paths) as Record<Name, string>) : undefined;
}

function required<Name extends string>(
  toolset: Toolset<Name>,
  folder: string,
  subject: string,
): Record<Name, string> {
  const programs = allIn(toolset, [folder]);
  if (programs) return programs;
  throw new Error(
    `${subject} lacks ${toolset.programs.filter((program) => !which(program, [folder])).join(', ')}`,
  );
}

function toStderr(line: string): void {
  process.stderr.write(`${line}\n`);
}
