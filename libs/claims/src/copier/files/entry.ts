import { readlinkSync, type BigIntStats } from 'node:fs';
import type { Attributes } from './attributes.ts';
import { bytesOf, type Path } from './path.ts';

/** All that is kept of a file, a folder, a link or a special file, apart from its name and its content. */
export interface Entry {
  /** With the type. */
  mode: number;
  owner: number;
  group: number;
  size: number;
  device: bigint;
  /** Of a symbolic link. */
  target: Path;
  /** In nanoseconds. */
  accessed: bigint;
  modified: bigint;
  attributes: Attributes;
}

export function entryOf(path: Path, stats: BigIntStats, attributes: Attributes): Entry {
  const isLink = stats.isSymbolicLink();
  return {
    mode: Number(stats.mode) | (isLink ? 0o777 : 0),
    owner: Number(stats.uid),
    group: Number(stats.gid),
    size: stats.isFile() ? Number(stats.size) : 0,
    device: stats.isBlockDevice() || stats.isCharacterDevice() ? stats.rdev : 0n,
    target: isLink ? readlinkSync(bytesOf(path), 'latin1') : '',
    accessed: stats.atimeNs,
    modified: stats.mtimeNs,
    attributes,
  };
}

const BILLION = 1_000_000_000n;

/** As the kernel takes a time: the nanoseconds count forward, before 1970 too. */
export function timespecOf(nanoseconds: bigint): [seconds: bigint, nanoseconds: bigint] {
  const fraction = ((nanoseconds % BILLION) + BILLION) % BILLION;
  return [(nanoseconds - fraction) / BILLION, fraction];
}

/** In what two entries differ, extended attributes aside. File systems differ in fractions of a second. */
export function differenceOf(wanted: Entry, found: Entry): string | undefined {
  const fields = ['mode', 'owner', 'group', 'size', 'device', 'target'] as const;
  const sameSecond = timespecOf(wanted.modified)[0] === timespecOf(found.modified)[0];
  return fields.find((field) => wanted[field] !== found[field]) ?? (sameSecond ? undefined : 'time');
}
