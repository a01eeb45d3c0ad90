import { basename } from 'node:path';
import { execute } from './execute.ts';
import type { Installation } from './toolset.ts';
import { which } from './which.ts';

const HEARTBEAT_MS = 5000;

export async function installWithConda({ toolset, prefix, env, progress }: Installation): Promise<void> {
  if (toolset.conda.length === 0) throw new Error('conda-forge does not have it');
  const conda = ['micromamba', 'mamba', 'conda']
    .map((name) => env['PATH'] && which(name, env['PATH']))
    .find(Boolean);
  if (!conda) throw new Error('micromamba, mamba and conda are not on PATH');

  progress(`Installing ${toolset.conda.join(', ')} from conda-forge with ${basename(conda)}`);
  let waitedMs = 0;
  const heartbeat = setInterval(() => {
    progress(`  still installing (${(waitedMs += HEARTBEAT_MS) / 1000} s)`);
  }, HEARTBEAT_MS);
  try {
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    await execute(conda, ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, ...toolset.conda], {
      env,
    });
  } finally {
    clearInterval(heartbeat);
  }
}
