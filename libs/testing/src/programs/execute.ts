import { execFile } from 'node:child_process';
import { basename } from 'node:path';

/** Runs a program to its end, without a shell. Resolves to its output, or rejects with its complaint. */
export function execute(
  program: string,
  args: readonly string[],
  options: { input?: string; env?: NodeJS.ProcessEnv; cwd?: string } = {},
): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(
      program,
      args,
      { env: options.env, cwd: options.cwd, maxBuffer: 2 ** 28 },
      (error, stdout, stderr) => {
        if (error)
          reject(
            new Error(`${basename(program)} failed: ${stderr.trim() || stdout.trim() || error.message}`),
          );
        else resolve(stdout);
      },
    );
    // A program may exit without reading; its exit status tells the story.
    child.stdin?.on('error', () => undefined).end(options.input);
  });
}
