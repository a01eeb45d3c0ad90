// Runs before the cluster starts, since that has no network.
import { ensurePrograms, execute, tetheredFolder } from '@stowage/testing';
import { join, resolve } from 'node:path';
import { say } from '../../tools/src/process.ts';
import { HELM_4 } from '../../tools/src/toolsets.ts';
import { ROOT } from '../../tools/src/workspace.ts';

const CHART = ['jupyterhub', '--repo=https://hub.jupyter.org/helm-chart/', '--version=4.4.0'];
const PROXY = 'configurable-http-proxy@5.2.0';

/** Each installs into a folder, and resolves to the value of its variable. */
const INSTALLERS = {
  async STOWAGE_JUPYTERHUB_PYTHON(folder: string): Promise<string> {
    const python = join(folder, 'python/bin/python');
    await execute('python3', ['-m', 'venv', join(folder, 'python')]);
    await execute(python, ['-m', 'pip', 'install', '-r', `${ROOT}e2e/jupyterhub/requirements.txt`]);
    return python;
  },
  async STOWAGE_JUPYTERHUB_CHART(folder: string): Promise<string> {
    const { helm } = await ensurePrograms(HELM_4);
    await execute(helm, ['pull', ...CHART, '--untar', `--untardir=${folder}`]);
    return join(folder, 'jupyterhub');
  },
  async STOWAGE_JUPYTERHUB_PROXY(folder: string): Promise<string> {
    await execute('npm', ['install', '--ignore-scripts', `--prefix=${join(folder, 'proxy')}`, PROXY]);
    return join(folder, 'proxy/node_modules');
  },
};

/** Installs, for as long as this process lives, whatever the environment does not name. Resolves to all the variables. */
export async function installJupyterHub(): Promise<Record<string, string>> {
  const folder = await tetheredFolder();
  const variables: Record<string, string> = {};
  for (const [name, install] of Object.entries(INSTALLERS)) {
    const given = process.env[name];
    if (!given) say(`Installing what ${name} would name`);
    variables[name] = given ? resolve(given) : await install(folder.path);
  }
  return variables;
}

export function installed(name: keyof typeof INSTALLERS): string {
  const path = process.env[name];
  if (!path) throw new Error('Run this through `npm run e2e -- --only jupyterhub`');
  return path;
}
