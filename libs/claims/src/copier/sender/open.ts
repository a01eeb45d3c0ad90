import { closeSync, constants, fstatSync, openSync, type BigIntStats } from 'node:fs';
import { readAttributes } from '../files/attributes.ts';
import { entryOf, type Entry } from '../files/entry.ts';
import { nativeOf, statsOf, type Path } from '../files/path.ts';
import type { SystemCalls } from '../files/system-calls.ts';
import { TREE } from '../protocol.ts';

const { O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = constants;
/** Holds an inode without opening what it stands for, such as a device. */
const O_PATH = 0o10000000;

/** One inode of the old volume. Its `stats` are older than all else that is read of it. */
export interface OpenEntry {
  descriptor: number;
  stats: BigIntStats;
  entry: Entry;
}

/** Where the old volume has what the staging folder has at this path. */
export function originOf(root: Path, path: Path): Path {
  return root + path.slice(TREE.length);
}

/** `undefined` if the workload has just removed, replaced or leased the file. */
export function unlessChanged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    if (['ENOENT', 'ENOTDIR', 'ELOOP', 'EINVAL', 'ENXIO', 'ESTALE', 'EAGAIN'].includes(code))
      return undefined;
    throw error;
  }
}

/** `false` if another client of an NFS server has deleted the open file. */
export async function unlessStale(read: () => Promise<void> | void): Promise<boolean> {
  try {
    await read();
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ESTALE') return false;
    throw error;
  }
}

/** Holds the entries open while they are used, so that no rename can mix up two of them. */
export async function withOpen(
  system: SystemCalls,
  paths: readonly Path[],
  use: (entries: (OpenEntry | undefined)[]) => Promise<void>,
): Promise<void> {
  const all = paths.map((path) => unlessChanged(() => open(path)));
  const opened = all.filter((each) => each !== undefined);
  try {
    const links = opened.map(({ descriptor }) => `/proc/${process.pid}/fd/${descriptor}`);
    const attributes = await readAttributes(system, links, { follow: true });
    opened.forEach(({ entry }, i) => (entry.attributes = attributes[i] ?? []));
    await use(all);
  } finally {
    for (const { descriptor } of opened) closeSync(descriptor);
  }
}

function open(path: Path): OpenEntry | undefined {
  const seen = statsOf(path);
  if (!seen) return undefined;
  // Only a real opening makes an NFS client ask the server.
  const how = seen.isFile() || seen.isDirectory() ? O_RDONLY | O_NONBLOCK : O_PATH;
  const descriptor = openSync(nativeOf(path), how | O_NOFOLLOW);
  const stats = fstatSync(descriptor, { bigint: true });
  const entry = stats.isFile() === seen.isFile() && unlessChanged(() => entryOf(path, stats, []));
  // A link is read by its name, which may have passed to another.
  if (entry && (!stats.isSymbolicLink() || unlessChanged(() => statsOf(path))?.ino === stats.ino))
    return { descriptor, stats, entry };
  closeSync(descriptor);
  return undefined;
}
