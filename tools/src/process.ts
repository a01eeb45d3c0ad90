import { messageOf, printable } from '@stowage/reconcile';
import { execa } from 'execa';
import { constants } from 'node:os';
import { ROOT } from './workspace.ts';

/** Runs a command on this process's own terminal. Resolves to its exit status, as a shell would give it. */
export async function runAttached(
  [program = '', ...args]: readonly string[],
  { signal, ...options }: { env?: NodeJS.ProcessEnv; signal?: AbortSignal; killSignal?: 'SIGKILL' } = {},
): Promise<number> {
  // What it started must have the time to clean up.
  const stopping = { cancelSignal: signal, forceKillAfterDelay: false } as const;
  const result = await execa(program, args, {
    cwd: ROOT,
    stdio: 'inherit',
    ...options,
    reject: false,
    ...stopping,
  });
  if (result.isCanceled) return 130;
  if (result.signal) return 128 + constants.signals[result.signal];
  if (result.exitCode === undefined) throw new Error(result.shortMessage);
  return result.exitCode;
}

/** The command that runs one of the workspace's TypeScript files. */
export function script(path: string, ...args: string[]): string[] {
  return [process.execPath, '--import=tsx', '--conditions=@stowage/source', ROOT + path, ...args];
}

/** Aborts on Ctrl-C, SIGTERM or a closed terminal, which then no longer end the process. */
export function interruption(): AbortSignal {
  const interrupted = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(signal, () => interrupted.abort(new Error('Interrupted')));
  return interrupted.signal;
}

/** Ends the process with the work's exit status, or with its error and no stack trace. */
export async function exitAfter(work: () => Promise<number>): Promise<never> {
  const status = await work().catch((error: unknown) => {
    process.stderr.write(`${messageOf(error).split('\n').map(printable).join('\n')}\n`);
    return 1;
  });
  return process.exit(status);
}

export function say(line = ''): void {
  process.stdout.write(`${line}\n`);
}
