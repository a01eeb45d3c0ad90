import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

// The kernel closes our end of a child's standard input however we die, SIGKILL included. Each script waits for that.
const RUN_UNTIL_ORPHANED =
  'exec 3<&0; (read -r _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';
const REMOVE_WHEN_ORPHANED = 'read -r _ || { sleep 1; rm -rf -- "$1"; }';

/** A program that cannot outlive this process. */
export interface Tethered {
  readonly pid: number;
  /** The exit code, or the name of the signal that ended it. */
  readonly exited: Promise<number | string>;
  /** All that it has printed. */
  output(): string;
  /** Default: SIGKILL. Resolves when it has exited. */
  stop(signal?: NodeJS.Signals): Promise<number | string>;
}

/** Starts a program in a process group of its own, which is killed when this process ends, however it ends. */
export function startTethered(
  command: readonly string[],
  options: { logFile: string; env?: NodeJS.ProcessEnv },
): Tethered {
  const log = openSync(options.logFile, 'a');
  const child = spawn('/bin/sh', ['-c', RUN_UNTIL_ORPHANED, 'tether', ...command], {
    detached: true,
    env: options.env,
    stdio: ['pipe', log, log],
  });
  closeSync(log);
  const exited = new Promise<number | string>((resolve) => {
    child.on('error', (error) => {
      resolve(error.message);
    });
    child.on('exit', (code, signal) => {
      child.stdin?.destroy();
      resolve(code ?? String(signal));
    });
  });
  return {
    pid: child.pid ?? NaN,
    exited,
    output: () => readFileSync(options.logFile, 'utf8'),
    stop: (signal = 'SIGKILL') => {
      child.kill(signal);
      return exited;
    },
  };
}

/** A private temporary folder, which is removed when this process ends if not before. */
export async function tetheredFolder(): Promise<{ path: string; remove: () => Promise<void> }> {
  const path = await mkdtemp(join(tmpdir(), 'stowage-'));
  const remover = spawn('/bin/sh', ['-c', REMOVE_WHEN_ORPHANED, 'tether', path], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  remover.unref();
  (remover.stdin as Socket).on('error', () => undefined).unref();
  return {
    path,
    remove: async () => {
      await rm(path, { recursive: true, force: true, maxRetries: 3 });
      remover.stdin.end('\n');
    },
  };
}
