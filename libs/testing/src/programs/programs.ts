import { messageOf } from '@stowage/reconcile';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { KUBERNETES_VERSION, PROGRAMS, type Installation, type Programs } from './catalogue.ts';
import { installWithConda } from './conda.ts';
import { installByDownload } from './download.ts';
import { pathFolders, which } from './search.ts';

/** Options of {@link ensurePrograms}. */
export interface ProgramOptions {
  /** Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
  /** Default: standard error. */
  progress?: (line: string) => void;
}

/**
 * Finds etcd, kube-apiserver, kube-controller-manager and kubectl, and installs them into the user's cache if
 * need be. All four come from one place, so that their versions fit: the folder in `$STOWAGE_PROGRAMS` if that is
 * set, else `PATH`, else the cache. `startCluster` calls this for you.
 */
export async function ensurePrograms({
  env = process.env,
  progress = toStderr,
}: ProgramOptions = {}): Promise<Programs> {
  const chosen = env['STOWAGE_PROGRAMS'];
  if (chosen) return required(chosen, `STOWAGE_PROGRAMS names ${chosen}, which`);

  const home = env['XDG_CACHE_HOME'] ?? join(env['HOME'] ?? homedir(), '.cache');
  const cache = join(home, 'stowage', `kubernetes-${KUBERNETES_VERSION}-${process.arch}`);
  const found = allIn(pathFolders(env)) ?? allIn([join(cache, 'bin')]);
  if (found) return found;

  await install(cache, { env, progress });
  return required(join(cache, 'bin'), `Remove ${cache} and try again: it`);
}

async function install(cache: string, options: Omit<Installation, 'prefix'>): Promise<void> {
  const failures: string[] = [];
  await mkdir(dirname(cache), { recursive: true });
  for (const installer of [installWithConda, installByDownload]) {
    // Staged and renamed, so that the cache is whole or absent, even if two processes install at once.
    const stage = await mkdtemp(`${cache}.partial-`);
    const prefix = join(stage, 'prefix');
    try {
      await installer({ ...options, prefix });
      required(join(prefix, 'bin'), 'the result');
      await rename(prefix, cache).catch((error: unknown) => {
        if ((error as NodeJS.ErrnoException).code !== 'ENOTEMPTY') throw error;
      });
      options.progress(`Installed into ${cache}`);
      return;
    } catch (error) {
      failures.push(messageOf(error).split('\n').slice(0, 3).join(' '));
    } finally {
      await rm(stage, { recursive: true, force: true });
    }
  }
  throw new Error(
    `Cannot install a Kubernetes control plane (${failures.join('; ')}). On Linux, install micromamba and try ` +
      `again, or put ${PROGRAMS.join(', ')} on PATH or in a folder that STOWAGE_PROGRAMS names.`,
  );
}

function allIn(folders: readonly string[]): Programs | undefined {
  const paths = PROGRAMS.map((program) => [program, which(program, folders)] as const);
  return paths.every(([, path]) => path) ? (Object.fromEntries(paths) as Programs) : undefined;
}

function required(folder: string, subject: string): Programs {
  const programs = allIn([folder]);
  if (programs) return programs;
  throw new Error(`${subject} lacks ${PROGRAMS.filter((program) => !which(program, [folder])).join(', ')}`);
}

function toStderr(line: string): void {
  process.stderr.write(`${line}\n`);
}
