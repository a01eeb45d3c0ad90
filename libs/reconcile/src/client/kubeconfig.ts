// Chooses a cluster and a user by kubectl's rules.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { ClusterOptions } from './cluster-options.ts';
import { readKubeconfig, stated, type Cluster, type KubeconfigFile, type User } from './kubeconfig-file.ts';
import { podKubeconfig } from './pod.ts';

/** Fields that contradict each other, so that kubectl refuses them. */
const EXCLUSIVE = [
  ['certificate-authority', 'certificate-authority-data', 'insecure-skip-tls-verify'],
  ['client-certificate', 'client-certificate-data'],
  ['client-key', 'client-key-data'],
  ['token', 'username'],
  ['exec', 'auth-provider'],
];

/** One context of a kubeconfig, with the options applied. */
export interface Endpoint {
  server: URL;
  cluster: Cluster;
  user: User;
  namespace: string | undefined;
  /** The context names this user, whom no file defines. That is fine for a server that asks for none. */
  missingUser?: string;
  /** With the context named, so that they choose the same after `kubectl config use-context`. */
  options: ClusterOptions;
}

export function findEndpoint(options: ClusterOptions, env = process.env): Endpoint {
  if (options.kubeconfig) return select([readKubeconfig(options.kubeconfig)], options);

  const listed = (env['KUBECONFIG'] ?? '').split(delimiter).filter(Boolean);
  const candidates = listed.length > 0 ? listed : [join(env['HOME'] ?? homedir(), '.kube', 'config')];
  const files = candidates.filter((path) => existsSync(path)).map(readKubeconfig);
  const isChosen = [
    options.context,
    options.cluster,
    options.server,
    ...files.map((file) => file.currentContext),
  ].some(Boolean);
  const pod = isChosen ? undefined : podKubeconfig(env);
  if (!pod && files.length === 0 && !options.server)
    throw new Error(
      `There is no kubeconfig at ${candidates.join(' or ')}. Pass --kubeconfig or set KUBECONFIG`,
    );
  return select(pod ? [pod] : files, options);
}

/** The first file that defines a name wins. */
function select(files: KubeconfigFile[], options: ClusterOptions): Endpoint {
  const where = `The kubeconfig ${files.map((file) => file.path).join(delimiter)}`.trim();
  const named = <Part extends 'context' | 'cluster' | 'user'>(
    part: Part,
    fallback: unknown,
  ): ReturnType<KubeconfigFile[Part]['get']> => {
    const name = String(options[part] || fallback);
    const entry = files.map((file) => file[part].get(name)).find(Boolean);
    // A server's address is all that it takes to go on.
    const isNeeded = options[part] || (fallback && part !== 'user' && !options.server);
    if (!entry && isNeeded) throw new Error(`${where} has no ${part} named "${name}"`);
    return entry as ReturnType<KubeconfigFile[Part]['get']>;
  };

  const current = options.context || files.map((file) => file.currentContext).find(Boolean);
  const context = named('context', current);
  const cluster = overrideCluster(named('cluster', context?.cluster) ?? {}, options);
  const known = named('user', context?.user);
  const user = overrideUser(known ?? {}, options);
  if (!context && !cluster.server) throw new Error(`${where} has no current context. Pass --context`);
  const problem = problemOf({ ...cluster, ...user });
  if (problem) throw new Error(`${where}, with the flags, ${problem}`);
  const missingUser = known ? undefined : context?.user;
  return {
    server: addressOf(cluster.server ?? ''),
    cluster,
    user,
    namespace: context?.namespace?.toString(),
    missingUser,
    options: { ...options, context: context && current },
  };
}

function overrideCluster(cluster: Cluster, options: ClusterOptions): Cluster {
  const { server, tlsServerName, certificateAuthority: file, insecureSkipTlsVerify: insecure } = options;
  return stated({
    ...cluster,
    ...(server && { server }),
    ...((server || tlsServerName) && { 'tls-server-name': tlsServerName }),
    ...((file || insecure) && {
      'certificate-authority': file,
      'certificate-authority-data': undefined,
      'insecure-skip-tls-verify': insecure,
    }),
  });
}

function overrideUser(
  user: User,
  { token, clientCertificate, clientKey, as, asUid, asGroup }: ClusterOptions,
): User {
  return stated({
    ...user,
    ...stated({ as, 'as-uid': asUid, 'as-groups': asGroup }),
    ...(token && { token, tokenFile: undefined }),
    ...(clientCertificate && {
      'client-certificate': clientCertificate,
      'client-certificate-data': undefined,
    }),
    ...(clientKey && { 'client-key': clientKey, 'client-key-data': undefined }),
  });
}

function problemOf(fields: Cluster & User): string | undefined {
  const { server = '', as, 'as-uid': uid, 'as-groups': groups, 'as-user-extra': extra } = fields;
  const clash = EXCLUSIVE.map((names) => names.filter((name) => name in fields)).find(
    ({ length }) => length > 1,
  );
  if (clash) return `has both ${clash.join(' and ')}`;
  // Ignoring them would act with the caller's own rights.
  if (!as && (uid ?? groups ?? extra)) return 'impersonates a group, a UID or extra fields, but no user';
  return /^https?:$/.test(URL.parse(withScheme(server))?.protocol ?? '')
    ? undefined
    : 'gives no http(s) server address';
}

/** Without any user name or password, since it is shown in messages. */
function addressOf(server: string): URL {
  const { origin, pathname } = new URL(withScheme(server));
  return new URL(origin + pathname);
}

/** Go takes a bare `host:port`, of a server or a proxy, for plain HTTP. */
export function withScheme(address: string): string {
  return address.includes('://') ? address.trim() : `http://${address.trim()}`;
}
