import { basename } from 'node:path';
import { CONDA_PACKAGES, type Installation } from './catalogue.ts';
import { execute } from './execute.ts';
import { pathFolders, which } from './search.ts';

const HEARTBEAT_MS = 5000;

export async function installWithConda({ prefix, env, progress }: Installation): Promise<void> {
  const conda = ['micromamba', 'mamba', 'conda'].map((name) => which(name, pathFolders(env))).find(Boolean);
  if (!conda) throw new Error('micromamba, mamba and conda are not on PATH');

  progress(`Installing ${CONDA_PACKAGES.join(', ')} from conda-forge with ${basename(conda)}`);
  let waitedMs = 0;
  const heartbeat = setInterval(() => {
    progress(`  still installing (${(waitedMs += HEARTBEAT_MS) / 1000} s)`);
  }, HEARTBEAT_MS);
  try {
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    await execute(conda, ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, ...CONDA_PACKAGES], {
      env,
    });
  } finally {
    clearInterval(heartbeat);
  }
}
