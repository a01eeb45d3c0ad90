// What a pod is told of its cluster.
import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import type { KubeconfigFile } from './kubeconfig-file.ts';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const TOKEN = join(SERVICE_ACCOUNT, 'token');

/** The pod's service account as a kubeconfig, or nothing outside a pod. */
export function podKubeconfig(env: NodeJS.ProcessEnv): KubeconfigFile | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = env;
  if (!host) return undefined;
  if (!existsSync(TOKEN))
    throw new Error(`This pod has no service account token at ${TOKEN}. Mount one, or pass --kubeconfig`);
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return {
    path: SERVICE_ACCOUNT,
    currentContext: 'pod',
    context: new Map([['pod', { cluster: 'pod', user: 'pod', namespace: podNamespace(env) }]]),
    cluster: new Map([['pod', { server, 'certificate-authority': join(SERVICE_ACCOUNT, 'ca.crt') }]]),
    user: new Map([['pod', { tokenFile: TOKEN }]]),
  };
}

export function podNamespace(env = process.env): string | undefined {
  if (!env['KUBERNETES_SERVICE_HOST'] || !existsSync(TOKEN)) return undefined;
  return env['POD_NAMESPACE'] || readFileSync(join(SERVICE_ACCOUNT, 'namespace'), 'utf8').trim();
}
