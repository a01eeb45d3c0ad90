import { createHash } from 'node:crypto';
import { closeSync, openSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CommandError, HungError, runCommand } from './command.ts';
import { KeyedMutex } from './keyed-mutex.ts';

const TAKEN = 75;
const FLOCK_MS = 30_000;
/** A command that has run this long is worth a word from those behind it. */
const SLOW_MS = 2000;

/** Runs a command under a lock and a deadline. Resolves to its output. */
export type Run = (program: string, ...args: string[]) => Promise<string>;

/**
 * The only way to run a command. Each one inherits the lock on the path or volume group that it works on, so that
 * nothing more is done there while it lives, even if it cannot be killed, or has outlived the daemon.
 */
export class Locks {
  readonly #folder: string;
  readonly #timeoutMs: number;
  // Those behind a hung command have waited for its deadline, and must not each wait for another.
  readonly #mutex = new KeyedMutex((error) => error instanceof HungError);
  readonly #running = new Map<string, { command: string; since: number }>();

  constructor(folder: string, timeoutMs: number) {
    this.#folder = folder;
    this.#timeoutMs = timeoutMs;
  }

  /** @param onWait Hears, again and again, of a slow command that stands in the way. Must not reject. */
  async holding<T>(
    subject: string,
    work: (run: Run) => Promise<T>,
    onWait?: (message: string) => Promise<void>,
  ): Promise<T> {
    let said: Promise<void> | undefined;
    const waiting = setInterval(() => {
      const { command, since = Infinity } = this.#running.get(subject) ?? {};
      if (performance.now() - since >= SLOW_MS)
        said = onWait?.(`Waiting for "${String(command)}", which holds ${subject}`);
    }, SLOW_MS / 2);
    try {
      return await this.#mutex.take(subject, () => {
        clearInterval(waiting);
        return this.#locked(subject, work);
      });
    } finally {
      clearInterval(waiting);
      await said;
    }
  }

  async #locked<T>(subject: string, work: (run: Run) => Promise<T>): Promise<T> {
    const file = join(this.#folder, createHash('sha256').update(subject).digest('hex'));
    const input = await lock(file, `An earlier command on ${subject} is still running`);
    const errors: unknown[] = [];
    try {
      return await work((...command) => {
        this.#running.set(subject, { command: command.join(' '), since: performance.now() });
        return runCommand(command, { input, timeoutMs: this.#timeoutMs }).catch((error: unknown) => {
          errors.push(error);
          throw error;
        });
      });
    } finally {
      this.#running.delete(subject);
      closeSync(input);
      // With the file goes the hold of any daemon that a finished command has left behind.
      if (!errors.some((error) => error instanceof HungError)) rmSync(file, { force: true });
    }
  }
}

/** Resolves to an open file, which stays locked until every process that has it has closed it. */
export async function lock(file: string, whenTaken: string): Promise<number> {
  const input = openSync(file, 'a+', 0o600);
  try {
    // Node.js has no flock(2), but a lock belongs to the open file and not to the process that took it.
    await runCommand(['flock', '--wait=1', `--conflict-exit-code=${TAKEN}`, '0'], {
      input,
      timeoutMs: FLOCK_MS,
    });
    return input;
  } catch (error) {
    closeSync(input);
    throw error instanceof CommandError && error.status === TAKEN ? new HungError(whenTaken) : error;
  }
}
