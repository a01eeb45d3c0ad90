// What a kubeconfig's user presents to a server.
import { KubeConfig } from '@kubernetes/client-node';
import { readFile } from 'node:fs/promises';
import type { OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import type { Tls } from './agents.ts';
import { credentialFrom, type Credential } from './credential-plugin.ts';
import type { Trust, User } from './kubeconfig-file.ts';
import type { Endpoint } from './kubeconfig.ts';
import { idTokenFor } from './oidc.ts';

/** With any of these, kubectl runs no plugin. */
const OWN_CREDENTIALS = ['token', 'tokenFile', 'username', 'client-certificate', 'client-certificate-data'];

export interface Login {
  headers: OutgoingHttpHeaders;
  /** Absent for plain HTTP. */
  tls?: Tls;
  /** What a plugin has issued for it. */
  credential?: Credential;
}

export async function logIn(
  { server, cluster, user, options }: Endpoint,
  trust: Trust,
  refused?: Credential,
): Promise<Login> {
  const headers = impersonation(user);
  // Anyone on the way could read them.
  if (server.protocol === 'http:') return { headers };

  const { exec, tokenFile, 'auth-provider': provider, as, ...fixed } = user;
  const isOidc = provider?.name === 'oidc';
  const needsOne = !OWN_CREDENTIALS.some((name) => name in user);
  const credential = exec && needsOne ? await credentialFrom(exec, cluster, refused) : undefined;
  const token =
    credential?.token ??
    (tokenFile && (await tokenIn(tokenFile, user.token))) ??
    user.token ??
    (isOidc ? await idTokenFor(options) : undefined);

  const request = await requestOptions(trust, {
    ...fixed,
    token,
    'auth-provider': isOidc ? undefined : provider,
  });
  const {
    ca,
    cert = credential?.clientCertificateData,
    key = credential?.clientKeyData,
    servername,
    rejectUnauthorized = true,
    auth,
  } = request;
  const basic = auth ? { Authorization: `Basic ${Buffer.from(auth).toString('base64')}` } : {};
  return {
    headers: { ...headers, ...basic, ...(request.headers as OutgoingHttpHeaders) },
    tls: { ca, cert, key, rejectUnauthorized, ...(servername && { servername }) },
    credential,
  };
}

async function tokenIn(file: string, fallback: string | undefined): Promise<string> {
  const text = await readFile(file, 'utf8').catch(
    (error: unknown) => fallback ?? Promise.reject(error as Error),
  );
  return text.trim();
}

/** client-node reads the certificates and the fixed credentials. */
async function requestOptions(trust: Trust, user: User): Promise<RequestOptions> {
  const config = new KubeConfig();
  config.loadFromString(
    JSON.stringify({
      'current-context': 'only',
      contexts: [{ name: 'only', context: { cluster: 'only', user: 'only' } }],
      clusters: [{ name: 'only', cluster: { ...trust, server: 'https://', 'proxy-url': undefined } }],
      users: [{ name: 'only', user }],
    }),
  );
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  return options;
}

function impersonation(user: User): OutgoingHttpHeaders {
  const extra = Object.entries(user['as-user-extra'] ?? {});
  const fields: [string, string | string[] | undefined][] = [
    ['User', user.as],
    ['Uid', user['as-uid']],
    ['Group', user['as-groups']],
    ...extra.map(([key, values]): [string, string[]] => [`Extra-${encodeURIComponent(key)}`, values]),
  ];
  // Node writes a header's characters as single bytes, and Go reads them as UTF-8.
  const bytesOf = (value: string): string => Buffer.from(value).toString('latin1');
  return Object.fromEntries(
    fields.flatMap(([name, values]) =>
      values ? [[`Impersonate-${name}`, [values].flat().map(bytesOf)]] : [],
    ),
  );
}
