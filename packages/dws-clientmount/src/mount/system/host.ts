import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { overlap, type Root } from '../spec/paths.ts';
import { readBootId } from './kernel.ts';
import { KeyedMutex } from './keyed-mutex.ts';
import { lock, Locks } from './locks.ts';
import { MarkerRecord } from './marker-record.ts';
import { Records } from './records.ts';

interface HostOptions {
  nodeName: string;
  mountRoots: readonly string[];
  stateDir: string;
  commandTimeoutMs: number;
}

/** The node, as the one mounter on it sees it. */
export interface Host {
  roots: readonly Root[];
  records: Records;
  marker: MarkerRecord;
  locks: Locks;
  /** By path: at how many checks in a row its owner had to be put right. */
  chowns: Map<string, number>;
  /** By the object's name. A sweep and a successor of the same name must not work at once. */
  objects: KeyedMutex;
}

export async function openHost(options: HostOptions): Promise<Host> {
  if (process.platform !== 'linux' || process.geteuid?.() !== 0)
    throw new Error('Mounting needs Linux and root');
  // What is made on the way to a target must let the job's user through.
  process.umask(0o022);
  const roots = options.mountRoots.map((given) => ({ given, real: folder(given, 0o755) }));
  const stateDir = folder(options.stateDir, 0o755);
  const clash = roots.find(({ real }) => overlap(real, stateDir));
  if (clash) throw new Error(`--state-dir and the mount root ${clash.given} must not lie in one another`);

  // It is held until the process ends.
  await lock(join(stateDir, 'lock'), `Another mounter is using ${stateDir}`);
  return {
    roots,
    records: new Records(folder(join(stateDir, 'records'), 0o700), {
      node: options.nodeName,
      boot: readBootId(),
    }),
    marker: new MarkerRecord(join(stateDir, 'marker')),
    chowns: new Map(),
    locks: new Locks(folder(join(stateDir, 'locks'), 0o700), options.commandTimeoutMs),
    objects: new KeyedMutex(),
  };
}

function folder(path: string, mode: number): string {
  mkdirSync(path, { recursive: true, mode });
  return realpathSync(path);
}
