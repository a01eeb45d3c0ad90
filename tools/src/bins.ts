import { execute, type Cluster } from '@stowage/testing';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { binOf, CONTROLLERS, type ControllerName } from './workspace.ts';

export const ELECTING = ['--leader-elect', '--leader-election-namespace=default'];

/** The command that runs a controller's bin as a plain process, with no port of its own. */
export function commandOf(name: ControllerName, ...flags: string[]): string[] {
  const noPorts = ['--metrics-bind-address=0', '--health-probe-bind-address=0'];
  return [process.execPath, binOf(name), ...CONTROLLERS[name], ...noPorts, ...flags];
}

/** As a user would: install what the bin prints for `crds` and `rbac`, and get that account's token. */
export async function accountOf(cluster: Cluster, name: ControllerName): Promise<{ kubeconfig: string }> {
  const print = (...args: string[]): Promise<string> => execute(process.execPath, [binOf(name), ...args]);
  const roles = await print('rbac', ...CONTROLLERS[name], ...ELECTING, `--service-account=default/${name}`);
  await cluster.apply((await print('crds')) + roles);
  await cluster.kubectl('create', 'serviceaccount', name);
  const token = (await cluster.kubectl('create', 'token', name, '--duration=8760h')).trim();
  const kubeconfig = join(cluster.folder, `${name}.kubeconfig`);
  await writeFile(
    kubeconfig,
    (await readFile(cluster.kubeconfig, 'utf8')).replace(cluster.admin.token, token),
  );
  return { kubeconfig };
}
