import type { Stats } from 'node:fs';
import { lstat, mkdir, rmdir, unlink, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { isBelow, type Target } from '../spec/paths.ts';

const STICKY = 0o1000;

export type TargetType = 'file' | 'directory';

/**
 * Makes a target and the folders above it, and changes nothing that exists. Only root may be able to change the
 * way there, so that no symlink can come between this check and the commands that follow.
 */
export async function createTarget(target: Target, type: TargetType): Promise<void> {
  let parent: Stats | undefined;
  for (const path of stepsTo(target)) {
    const isLast = path === target.path;
    const making =
      isLast && type === 'file'
        ? writeFile(path, '', { flag: 'wx', mode: 0o644 })
        : mkdir(path, { mode: 0o755 });
    await making.catch(ignoring('EEXIST'));

    const stats = await lstat(path);
    const flaw = flawOf(stats, parent, isLast ? type : 'step');
    if (flaw) throw new Error(`${path} ${flaw}`);
    parent = stats;
  }
}

/** Removes a target if it is empty and the way there is safe. One that stays does no harm. */
export async function removeTarget(target: Target, type: TargetType): Promise<void> {
  let stats: Stats | undefined;
  try {
    for (const path of stepsTo(target)) {
      const parent = stats;
      stats = await lstat(path);
      if (flawOf(stats, parent, path === target.path ? type : 'step')) return;
    }
    if (type === 'directory') await rmdir(target.path);
    else if (stats?.size === 0) await unlink(target.path);
  } catch {
    // It is gone, or holds something.
  }
}

function stepsTo({ root, path }: Target): string[] {
  return isBelow(path, root) ? [...stepsTo({ root, path: dirname(path) }), path] : [root];
}

function flawOf(stats: Stats, parent: Stats | undefined, role: TargetType | 'step'): string | undefined {
  if (stats.isSymbolicLink()) return 'is a symlink, which is refused below a mount root';
  if (role === 'file' && !stats.isFile()) return 'is not a plain file';
  if (role !== 'file' && !stats.isDirectory()) return 'is not a directory';

  const isTheirs = stats.uid !== 0 && stats.uid !== process.geteuid?.();
  const isOpen = isWritableByOthers(stats) && !(stats.mode & STICKY);
  if (role === 'step' && (isTheirs || isOpen))
    return 'can be changed by others than root, who could put a symlink in it';
  if (isTheirs && parent && isWritableByOthers(parent))
    return 'belongs to a user, who could replace it with a symlink';
  return undefined;
}

function isWritableByOthers({ mode, gid }: Stats): boolean {
  return (mode & 0o002) !== 0 || ((mode & 0o020) !== 0 && gid !== 0);
}

function ignoring(code: string): (error: unknown) => void {
  return (error) => {
    if ((error as NodeJS.ErrnoException).code !== code) throw error;
  };
}
