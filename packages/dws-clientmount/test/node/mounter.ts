import { eventually, execute, type Cluster } from '@stowage/testing';
import { fileURLToPath } from 'node:url';

export const BIN = fileURLToPath(new URL('../../dist/stowage-dws-clientmount.js', import.meta.url));

/** The token of an account that has just what `rbac mount` prints for a node. */
export async function mounterToken(cluster: Cluster, node: string) {
  const rbac = ['rbac', 'mount', `--node-name=${node}`, `--service-account=${node}/mounter`];
  const account = `apiVersion: v1\nkind: ServiceAccount\nmetadata: { name: mounter, namespace: ${node} }\n`;
  await cluster.apply(account + (await execute(process.execPath, [BIN, ...rbac])));
  const as = `--as=system:serviceaccount:${node}:mounter`;
  await eventually(() => cluster.kubectl('auth', 'can-i', 'watch', 'clientmounts', '-n', node, as));
  return (await cluster.kubectl('create', 'token', 'mounter', '-n', node)).trim();
}
