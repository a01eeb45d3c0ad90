import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { script } from '../src/process.ts';
import { ROOT } from '../src/workspace.ts';

/** A PATH that holds only stand-ins, for programs that cannot run in a test. Each notes its call, then runs its script. */
export function standIns(parent: string, programs: Record<string, string>) {
  const folder = mkdtempSync(join(parent, 'stand-ins-'));
  const log = join(folder, 'calls');
  for (const [name, body] of Object.entries(programs)) {
    writeFileSync(join(folder, name), `#!/bin/sh\necho "${name} $*" >>${log}\n${body}\n`, { mode: 0o755 });
  }
  return {
    folder,
    calls: () => (existsSync(log) ? readFileSync(log, 'utf8').trimEnd().split('\n') : []),
    run(path: string, args: string[], env: NodeJS.ProcessEnv = {}) {
      const [node, ...rest] = script(path, ...args);
      return new Promise<{ code: unknown; stderr: string }>((resolve) => {
        execFile(
          node!,
          rest,
          { cwd: ROOT, env: { ...process.env, PATH: folder, STOWAGE_KIND: folder, ...env } },
          (error, _, stderr) => resolve({ code: error?.code ?? 0, stderr }),
        );
      });
    },
  };
}
