import { ensurePrograms, execute, type Toolset } from '@stowage/testing';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../workspace.ts';

export const CHARTS = `${ROOT}charts/`;

/** The paths in `charts/` that git does not ignore. */
export async function chartFiles(): Promise<string[]> {
  const args = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  return (await execute('git', args, { cwd: CHARTS })).split('\0').filter(Boolean);
}

/** `charts/` as a clean clone has it, and a Helm that works there with none of the user's settings. */
export interface Clone {
  folder: string;
  helm: (args: readonly string[], values?: object) => Promise<string>;
  remove: () => Promise<void>;
}

export async function cloneCharts(version: Toolset<'helm'>, kubeconfig?: string): Promise<Clone> {
  const { helm } = await ensurePrograms(version);
  const folder = await mkdtemp(join(tmpdir(), 'stowage-charts-'));
  for (const path of await chartFiles()) await cp(CHARTS + path, join(folder, path));
  const env = { HOME: folder, KUBECONFIG: kubeconfig };
  return {
    folder,
    helm: (args, values) =>
      execute(helm, values ? [...args, '--values=-'] : args, {
        cwd: folder,
        env,
        input: JSON.stringify(values),
      }),
    remove: () => rm(folder, { recursive: true, force: true }),
  };
}
