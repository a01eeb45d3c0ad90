import { expect } from '@jest/globals';
import { execute, type Cluster } from '@stowage/testing';
import { execFile } from 'node:child_process';
import { join } from 'node:path';

/** The package's bin, bundled from the present source, and ways to run it on the cluster. */
export async function binOn(cluster: Cluster) {
  const bin = join(cluster.folder, 'bin.mjs');
  await execute('npx', ['--no', 'tsx', 'tools/src/bundle.ts', 'packages/userdata-volumes/src/main.ts', bin]);

  const run = (args: string[], kubeconfig = cluster.kubeconfig) =>
    new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
      execFile(process.execPath, [bin, ...args, '--kubeconfig', kubeconfig], (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
    });
  const succeeds = async (...args: string[]) => {
    const result = await run(args);
    expect(result).toMatchObject({ code: 0, stderr: '' });
    return result.stdout;
  };
  const fails = async (args: string[], words: string, code = 1) =>
    expect(await run(args)).toEqual({ code, stdout: '', stderr: expect.stringContaining(words) });
  return { bin, run, succeeds, fails };
}
