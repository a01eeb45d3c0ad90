import { readFileSync, realpathSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { parseMountTable, type MountTable } from '../decisions/mount-table.ts';
import type { Device } from '../decisions/record.ts';
import { nodeOf, type Volume } from '../spec/volumes.ts';
import type { Owner } from '../spec/wanted.ts';
import type { Run } from './locks.ts';

const MAX_READS = 20;

/** Before Linux 5.8, a read can miss a line while other mounts come and go. So two reads must agree. */
export function readMountTable(): MountTable {
  let previous: string | undefined;
  for (let reads = 0; reads < MAX_READS; reads++) {
    const text = readFileSync('/proc/self/mountinfo', 'utf8');
    if (text === previous) return parseMountTable(text);
    previous = text;
  }
  throw new Error('The mount table keeps changing');
}

export function readBootId(): string {
  return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
}

/** The volume's device node as it is now, if it has one. */
export function readDevice(volume: Volume): Device | undefined {
  const stats = statSync(nodeOf(volume), { bigint: true, throwIfNoEntry: false });
  if (!stats?.isBlockDevice()) return undefined;
  return {
    number: deviceNumber(stats.rdev),
    fileSystem: deviceNumber(stats.dev),
    name: basename(realpathSync(nodeOf(volume))),
    owner: { uid: Number(stats.uid), gid: Number(stats.gid) },
  };
}

/** Looks at what is mounted at a path. It takes a process, since a hung file system would keep a thread for ever. */
export async function probe(run: Run, path: string): Promise<{ owner: Owner; number: string }> {
  const [uid, gid, ...hex] = (await run('stat', '--format=%u %g %t %T', '--', path)).split(' ');
  return {
    owner: { uid: Number(uid), gid: Number(gid) },
    number: hex.map((part) => parseInt(part, 16)).join(':'),
  };
}

/** Linux spreads both halves of a dev_t over two runs of bits. */
export function deviceNumber(dev: bigint): string {
  const major = ((dev >> 8n) & 0xfffn) | ((dev >> 32n) & 0xfffff000n);
  const minor = (dev & 0xffn) | ((dev >> 12n) & 0xffffff00n);
  return [major, minor].join(':');
}
