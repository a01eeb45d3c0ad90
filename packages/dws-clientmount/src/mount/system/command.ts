import { clipped } from '@stowage/reconcile';
import { spawn } from 'node:child_process';

const STDERR_BYTES = 2048;

export class CommandError extends Error {
  /** Absent if it never ran, or never ended. */
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

/** The command passed its deadline, and may be stuck in the kernel, where no signal reaches it. */
export class HungError extends CommandError {}

/** Runs a program without a shell, with an open file as its standard input. Resolves to its output. */
export function runCommand(
  [program, ...args]: readonly [string, ...string[]],
  { input, timeoutMs }: { input: number; timeoutMs: number },
): Promise<string> {
  return new Promise((resolve, reject) => {
    const env = { ...process.env, LC_ALL: 'C' };
    // In a process group of its own, so that its helpers can be killed with it.
    const child = spawn(program, args, { detached: true, env, stdio: [input, 'pipe', 'pipe'] });
    let [output, stderr] = ['', ''];
    child.stdout?.setEncoding('utf8').on('data', (text: string) => (output += text));
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      // The cause comes last, after any warnings.
      stderr = (stderr + text).slice(-STDERR_BYTES);
    });
    const explain = (what: string): string => {
      const words = clipped((stderr || output).trim().replace(/\s*\n\s*/g, ' '), STDERR_BYTES);
      return `${program} ${what}${words && `: ${words}`}`;
    };

    const deadline = setTimeout(() => {
      killGroup(child.pid);
      child.stdout?.destroy();
      child.stderr?.destroy();
      reject(new HungError(explain(`did not finish in ${timeoutMs / 1000} s`)));
    }, timeoutMs);
    child.on('error', ({ code, message }: NodeJS.ErrnoException) => {
      clearTimeout(deadline);
      reject(new CommandError(code === 'ENOENT' ? `${program} is not installed` : message));
    });
    child.on('close', (status, signal) => {
      clearTimeout(deadline);
      if (status === 0) resolve(output);
      else reject(new CommandError(explain(`failed (${String(status ?? signal)})`), status ?? undefined));
    });
  });
}

function killGroup(leader: number | undefined): void {
  try {
    if (leader) process.kill(-leader, 'SIGKILL');
  } catch {
    // It has ended meanwhile.
  }
}
