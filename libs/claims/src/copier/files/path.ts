import { lstatSync, readdirSync, type BigIntStats } from 'node:fs';

/** A path with one character for each byte, since a file's name need not be UTF-8. */
export type Path = string;

export function pathOf(text: string): Path {
  return Buffer.from(text).toString('latin1');
}

export function bytesOf(path: Path): Buffer {
  return Buffer.from(path, 'latin1');
}

/** For a message. */
export function quoted(path: Path): string {
  return JSON.stringify(bytesOf(path).toString());
}

export function namesIn(folder: Path): Path[] {
  return readdirSync(bytesOf(folder), 'latin1');
}

export function statsOf(path: Path): BigIntStats | undefined {
  return lstatSync(bytesOf(path), { bigint: true, throwIfNoEntry: false });
}
