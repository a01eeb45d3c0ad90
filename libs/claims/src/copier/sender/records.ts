import type { BigIntStats } from 'node:fs';
import { basename, dirname } from 'node:path/posix';
import type { Path } from '../files/path.ts';
import { BLOCK_BYTES, TREE } from '../protocol.ts';

/** Differs after any change of a file's content or attributes. A program can put other times back, but not ctime. */
export function stampOf({ ino, ctimeNs, size }: BigIntStats): string {
  return `${ino.toString(32)} ${ctimeNs.toString(32)} ${size.toString(32)}`;
}

/** The name of the file's copy among the inodes, if it gets one: that keeps hard links, and makes renames cheap. */
export function inodeNameOf(stats: BigIntStats): string | undefined {
  const kind = isLarge(stats) ? 'large' : stats.nlink > 1n && !stats.isDirectory() && 'linked';
  return kind ? `${kind}-${String(stats.dev)}-${String(stats.ino)}` : undefined;
}

export function isLarge(stats: BigIntStats): boolean {
  return stats.size > BLOCK_BYTES && stats.isFile();
}

/** What the copy of the tree holds: for each entry, the stamp that vouches for it if any does, and a sum. */
export class Records {
  // One flat string for each entry, since there may be millions.
  readonly #folders = new Map<Path, Map<Path, string>>([[TREE, new Map()]]);

  /** `undefined` unless the copy has a folder there. */
  entriesOf(folder: Path): ReadonlyMap<Path, string> | undefined {
    return this.#folders.get(folder);
  }

  static vouches(record: string | undefined, stamp: string): boolean {
    return record?.[stamp.length] === '|' && record.startsWith(stamp);
  }

  /** `undefined` if the copy has no such entry. */
  sumOf(path: Path): string | undefined {
    const record = this.#folders.get(dirname(path))?.get(basename(path));
    return record?.slice(record.indexOf('|') + 1);
  }

  set(path: Path, stamp = '', sum = ''): void {
    // A part of a string would keep the whole alive.
    const name = Buffer.from(basename(path), 'latin1').toString('latin1');
    this.#folders.get(dirname(path))?.set(name, [stamp, sum].join('|'));
  }

  addFolder(path: Path): void {
    this.set(path);
    this.#folders.set(path, new Map());
  }

  remove(path: Path): void {
    for (const name of this.#folders.get(path)?.keys() ?? []) this.remove(`${path}/${name}`);
    this.#folders.delete(path);
    this.#folders.get(dirname(path))?.delete(basename(path));
  }
}
