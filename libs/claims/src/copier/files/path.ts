import { lstatSync, readdirSync, type BigIntStats } from 'node:fs';

/** A path with one character for each byte, since a file's name need not be UTF-8. */
export type Path = string;

export function pathOf(text: string): Path {
  return Buffer.from(text).toString('latin1');
}

export function bytesOf(path: Path): Buffer {
  return Buffer.from(path, 'latin1');
}

/** For the calls of Node.js, which take text faster than bytes. */
export function nativeOf(path: Path): string | Buffer {
  return /[\x80-\xff]/.test(path) ? bytesOf(path) : path;
}

/** For a message. */
export function quoted(path: Path): string {
  return JSON.stringify(bytesOf(path).toString());
}

export function namesIn(folder: Path): Path[] {
  return readdirSync(bytesOf(folder), 'latin1');
}

export function statsOf(path: Path): BigIntStats | undefined {
  return lstatSync(nativeOf(path), { bigint: true, throwIfNoEntry: false });
}
