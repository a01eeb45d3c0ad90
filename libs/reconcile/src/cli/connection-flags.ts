import type { ClusterOptions } from '../client/cluster-options.ts';
import { commonFlags, textFlag } from './common-flags.ts';
import { durationFlag } from './duration.ts';
import type { Flag } from './flags.ts';

/** kubectl's own, for commands. */
export const connectionFlags = {
  kubeconfig: commonFlags.kubeconfig,
  context: commonFlags.context,
  cluster: textFlag('name', "cluster of the kubeconfig (default: the context's)"),
  user: textFlag('name', "user of the kubeconfig (default: the context's)"),
  server: { ...textFlag('address', 'address of the API server'), short: 's' },
  certificateAuthority: textFlag('path', "file of the authorities that sign the server's certificate"),
  tlsServerName: textFlag('name', "name to expect in the server's certificate"),
  insecureSkipTlsVerify: { description: "do not check the server's certificate", default: false },
  token: textFlag('token', 'bearer token'),
  clientCertificate: textFlag('path', 'file of a client certificate'),
  clientKey: textFlag('path', 'file of its key'),
  as: textFlag('name', 'user to impersonate'),
  asUid: textFlag('uid', 'UID to impersonate'),
  asGroup: {
    description: 'group to impersonate; may be repeated',
    placeholder: 'name',
    default: undefined as string[] | undefined,
    parse: (name: string, previous: string[] = []) => [...previous, name],
  },
  requestTimeout: {
    ...durationFlag({
      description: 'how long to wait for each request (default: 30s)',
      default: '0',
      least: '0',
      most: '24h',
    }),
    default: undefined,
    defaultText: undefined,
  },
} satisfies Record<keyof ClusterOptions, unknown> as Record<string, Flag<unknown>>;
