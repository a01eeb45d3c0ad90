import { createHash } from 'node:crypto';
import { fstatSync, statfsSync } from 'node:fs';
import { dirname } from 'node:path/posix';
import { pathOf, type Path } from '../files/path.ts';
import { readAt } from '../files/read.ts';
import type { SystemCalls } from '../files/system-calls.ts';
import { INODES } from '../protocol.ts';
import { copyBlocks, type Sums } from './blocks.ts';
import { originOf, unlessStale, withOpen, type OpenEntry } from './open.ts';
import { inodeNameOf, isLarge, Records, stampOf } from './records.ts';
import { postpone, type Round, type Source } from './round.ts';
import { scan } from './scan.ts';
import type { Stamps } from './stamps.ts';

const OPEN_AT_ONCE = 200;
const CEPH = 0xc36400;

/** What the copy of an inode holds, and the stamp that vouches for it. */
interface Inode {
  stamp?: string;
  sum?: string;
  sums: Sums;
}

/** The inodes that a round has met, with the stamps that they had then. */
type Copied = Map<Inode, string>;

/** A volume of files. Each round reads those for which no stamp vouches, and sends those that have changed. */
export class Tree implements Source {
  readonly showsChanges: boolean;
  readonly #root: Path;
  readonly #stamps: Stamps;
  readonly #system: SystemCalls;
  readonly #records = new Records();
  readonly #inodes = new Map<string, Inode>();
  /** Folders whose copy has yet to get its attributes, or to get its time back. */
  readonly #unfinished = new Set<Path>();

  constructor(root: string, stamps: Stamps, system: SystemCalls) {
    this.showsChanges = stamps.showChanges;
    this.#root = pathOf(root);
    this.#stamps = stamps;
    this.#system = system;
  }

  prepare(): Promise<void> {
    return this.#stamps.flush();
  }

  async copy(round: Round): Promise<void> {
    const { removed, folders, large, small, bytes, inodes } = await scan(this.#root, this.#records, round);
    Object.assign(round.progress, {
      phase: 'copying',
      totalFiles: large.length + small.length,
      totalBytes: bytes,
    });

    round.push({ type: 'round' });
    for (const path of removed) {
      this.#records.remove(path);
      this.#unfinished.add(dirname(path));
      round.push({ type: 'remove', path });
    }
    for (const name of this.#inodes.keys())
      if (!inodes.has(name) && this.#inodes.delete(name))
        round.push({ type: 'remove', path: `${INODES}/${name}` });
    for (const path of folders) {
      this.#unfinished.add(path);
      if (this.#records.entriesOf(path)) continue;
      this.#records.addFolder(path);
      this.#unfinished.add(dirname(path));
      round.push({ type: 'mkdir', path });
    }

    const copied: Copied = new Map();
    const copyFile = (path: Path, file: OpenEntry): Promise<void> =>
      this.#copyFile(round, path, file, copied);
    await this.#forEach(round, small, { folders: false }, copyFile);
    // One by one, since a file that is open keeps its space, and on NFS its name, after the workload has deleted it.
    for (const path of large) await this.#forEach(round, [path], { folders: false }, copyFile);
    for (const path of this.#unfinished) if (!this.#records.entriesOf(path)) this.#unfinished.delete(path);
    await this.#forEach(round, [...this.#unfinished], { folders: true }, (path, { entry, stats }) => {
      round.push({ type: 'set', path, entry, names: this.#records.entriesOf(path)?.size });
      this.#records.set(path, this.#stamps.proofOf(stats));
      this.#unfinished.delete(path);
    });
  }

  async #forEach(
    round: Round,
    paths: readonly Path[],
    { folders }: { folders: boolean },
    use: (path: Path, opened: OpenEntry) => Promise<void> | void,
  ): Promise<void> {
    for (let start = 0; start < paths.length; start += OPEN_AT_ONCE) {
      const some = paths.slice(start, start + OPEN_AT_ONCE);
      const origins = some.map((path) => originOf(this.#root, path));
      await withOpen(this.#system, origins, async (all) => {
        for (const [i, path] of some.entries()) {
          await round.pace();
          const opened = all[i];
          const isDone =
            opened?.stats.isDirectory() === folders && (await unlessStale(() => use(path, opened)));
          if (!isDone) postpone(round, originOf(this.#root, path));
        }
      });
    }
  }

  async #copyFile(round: Round, path: Path, file: OpenEntry, copied: Copied): Promise<void> {
    const { descriptor, stats } = file;
    const [name, stamp, before] = [
      inodeNameOf(stats),
      this.#stamps.proofOf(stats),
      this.#records.sumOf(path),
    ];
    let sum;
    if (name) {
      const inode = this.#inodes.get(name) ?? { sums: [] };
      this.#inodes.set(name, inode);
      if (copied.has(inode) || inode.stamp === stampOf(stats)) round.progress.bytes += file.entry.size;
      else await copyInode(round, `${INODES}/${name}`, file, inode, stamp);
      // Also where a file system gives two files one number, which must not become one file.
      if ((copied.get(inode) ?? stampOf(stats)) !== stampOf(stats))
        postpone(round, originOf(this.#root, path));
      copied.set(inode, stampOf(stats));
      round.push({ type: 'link', path, inode: `${INODES}/${name}` });
      // What this round read under another name may be older than this stamp.
      this.#records.set(path, inode.stamp === stamp ? stamp : undefined);
    } else {
      sum = copyWhole(round, path, file, before);
      this.#records.set(path, stamp, sum);
    }
    if (sum === undefined || sum !== before) this.#unfinished.add(dirname(path));
    round.progress.files++;
    if (round.last && stampOf(fstatSync(descriptor, { bigint: true })) !== stampOf(stats))
      postpone(round, originOf(this.#root, path));
  }
}

async function copyInode(
  round: Round,
  path: Path,
  file: OpenEntry,
  inode: Inode,
  stamp: string | undefined,
): Promise<void> {
  const { descriptor, entry } = file;
  inode.stamp = undefined;
  if (isLarge(file.stats)) {
    // A database counts on the space that it has reserved.
    const dense = isDense(file);
    const size = await copyBlocks(round, { descriptor, size: entry.size }, { path, sums: inode.sums, dense });
    round.push({ type: 'set', path, entry: { ...entry, size } });
  } else inode.sum = copyWhole(round, path, file, inode.sum);
  inode.stamp = stamp;
}

/** Has a small entry made anew, unless its sum is as before. Returns the sum. */
function copyWhole(round: Round, path: Path, file: OpenEntry, before: string | undefined): string {
  const data = readAt(file.descriptor, Buffer.allocUnsafe(file.entry.size), 0);
  const entry = { ...file.entry, size: data.length };
  const { mode, owner, group, device, modified, target, attributes } = entry;
  const sum = createHash('sha256')
    .update(JSON.stringify([mode, owner, group, String(device), String(modified), target, attributes]))
    .update(data)
    .digest('binary');
  round.progress.bytes += data.length;
  if (sum === before) return sum;
  if (before !== undefined) round.push({ type: 'remove', path });
  if (data.length > 0) round.push({ type: 'write', path, offset: 0, data });
  round.push({ type: 'set', path, entry });
  return sum;
}

/** CephFS counts holes among a file's blocks. */
function isDense({ descriptor, stats }: OpenEntry): boolean {
  return stats.blocks * 512n >= stats.size && statfsSync(`/proc/self/fd/${descriptor}`).type !== CEPH;
}
