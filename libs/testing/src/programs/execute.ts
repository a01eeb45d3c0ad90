import { execa } from 'execa';
import { basename } from 'node:path';

/** Runs a program to its end, without a shell. Resolves to its output, or rejects with its complaint. */
export async function execute(
  program: string,
  args: readonly string[],
  { input = '', env, cwd }: { input?: string; env?: NodeJS.ProcessEnv; cwd?: string } = {},
): Promise<string> {
  const options = { input, env, cwd, extendEnv: !env, reject: false, stripFinalNewline: false } as const;
  const { failed, stdout, stderr, shortMessage = '' } = await execa(program, args, options);
  if (failed)
    throw new Error(`${basename(program)} failed: ${stderr.trim() || stdout.trim() || shortMessage}`);
  return stdout;
}
