import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { readKubeconfig, type KubeconfigFile, type Section } from './kubeconfig-file.ts';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Which cluster to talk to. */
export interface ClusterOptions {
  /** A kubeconfig file. Default: `$KUBECONFIG`, else the pod's service account, else `~/.kube/config`. */
  kubeconfig?: string;
  /** Default: the kubeconfig's current context. */
  context?: string;
}

/** One context of a kubeconfig, with absolute paths. */
export interface Endpoint {
  server: string;
  cluster: Section;
  user: Section;
  namespace: string | undefined;
}

export function findEndpoint({ kubeconfig, context }: ClusterOptions, env = process.env): Endpoint {
  if (kubeconfig) return select([readKubeconfig(kubeconfig)], context);

  const listed = (env['KUBECONFIG'] ?? '').split(delimiter).filter(Boolean);
  const host = env['KUBERNETES_SERVICE_HOST'];
  if (listed.length === 0 && !context && host) return inPod(host, env['KUBERNETES_SERVICE_PORT'] ?? '443');

  const candidates = listed.length > 0 ? listed : [join(env['HOME'] ?? homedir(), '.kube', 'config')];
  const found = candidates.filter((path) => existsSync(path));
  if (found.length === 0) {
    throw new Error(
      `There is no kubeconfig at ${candidates.join(' or ')}. Pass --kubeconfig or set KUBECONFIG`,
    );
  }
  return select(found.map(readKubeconfig), context);
}

/** As with kubectl, the first file that defines a name wins. */
function select(files: KubeconfigFile[], chosen: string | undefined): Endpoint {
  const where = `The kubeconfig ${files.map((file) => file.path).join(delimiter)}`;
  const named = (section: 'context' | 'cluster' | 'user', name: unknown): Section => {
    const entry = files.map((file) => file[section].get(String(name))).find(Boolean);
    if (!entry) throw new Error(`${where} has no ${section} named "${String(name)}"`);
    return entry;
  };

  const name = chosen ?? files.map((file) => file.currentContext).find(Boolean);
  if (!name) throw new Error(`${where} has no current context. Pass --context`);
  const context = named('context', name);
  const cluster = named('cluster', context['cluster']);
  const server = typeof cluster['server'] === 'string' ? cluster['server'].trim() : '';
  if (!/^https?:\/\//i.test(server) || !URL.canParse(server)) {
    throw new Error(`${where} gives context "${name}" no http(s) server address`);
  }
  return {
    server,
    cluster,
    user: context['user'] ? named('user', context['user']) : {},
    namespace: (typeof context['namespace'] === 'string' && context['namespace']) || undefined,
  };
}

function inPod(host: string, port: string): Endpoint {
  const tokenFile = join(SERVICE_ACCOUNT, 'token');
  if (!existsSync(tokenFile)) {
    throw new Error(`This pod has no service account token at ${tokenFile}. Mount one, or pass --kubeconfig`);
  }
  return {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    cluster: { 'certificate-authority': join(SERVICE_ACCOUNT, 'ca.crt') },
    user: { tokenFile },
    namespace: readFileSync(join(SERVICE_ACCOUNT, 'namespace'), 'utf8').trim(),
  };
}
