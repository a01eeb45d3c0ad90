import { KubeConfig } from '@kubernetes/client-node';
import { readFile } from 'node:fs/promises';
import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { messageOf } from './errors.ts';
import type { Endpoint } from './kubeconfig.ts';
import { unlessAborted } from './pause.ts';

const RELOAD_EVERY_MS = 60_000;
// An exec plugin may wait for a person to log in.
const LOADING_MS = 300_000;
const IDLE_SOCKET_MS = 30_000;

export interface Authorization {
  agent: Agent;
  headers: OutgoingHttpHeaders;
  auth: string | null | undefined;
}

interface Current {
  pass: Authorization | Promise<Authorization>;
  expires: number;
}

/** Keeps credentials fresh, and one pool of connections for as long as the certificates stay the same. */
export class Credentials {
  readonly #endpoint: Endpoint;
  #config: KubeConfig | undefined;
  #current: Current | undefined;
  #pool: { agent: Agent; certificates: string } | undefined;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  /** A promise only while they load. */
  get(): Authorization | Promise<Authorization> {
    if (this.#current && performance.now() <= this.#current.expires) return this.#current.pass;
    const current: Current = {
      expires: performance.now() + RELOAD_EVERY_MS,
      pass: unlessAborted(this.#load(), AbortSignal.timeout(LOADING_MS)).then(
        (pass) => (current.pass = pass),
        (cause: unknown) => {
          this.#current = undefined;
          throw new Error(`Cannot load the cluster's credentials: ${messageOf(cause)}`, { cause });
        },
      ),
    };
    return (this.#current = current).pass;
  }

  /** Forgets credentials that the server refused, an exec plugin's cached token included. */
  forget(): void {
    this.#current = this.#config = undefined;
  }

  /** One connection that died in silence makes its idle neighbours suspect. */
  closeIdleConnections(): void {
    for (const socket of Object.values(this.#pool?.agent.freeSockets ?? {}).flat()) socket?.destroy();
  }

  async #load(): Promise<Authorization> {
    const { user } = this.#endpoint;
    const options: RequestOptions = {};
    await (this.#config ??= kubeConfigFor(this.#endpoint)).applyToHTTPSOptions(options);

    // client-node reads neither of these fields.
    const headers = { ...(options.headers as OutgoingHttpHeaders) };
    if (typeof user['tokenFile'] === 'string') {
      headers['Authorization'] = `Bearer ${(await readFile(user['tokenFile'], 'utf8')).trim()}`;
    }
    if (Array.isArray(user['as-groups'])) headers['Impersonate-Group'] = user['as-groups'].map(String);

    const certificates = JSON.stringify([options.ca, options.cert, options.key]);
    if (this.#pool?.certificates !== certificates) {
      this.#pool = { agent: keptAlive(options.agent as Agent), certificates };
    }
    return { agent: this.#pool.agent, headers, auth: options.auth };
  }
}

function kubeConfigFor({ server, cluster, user }: Endpoint): KubeConfig {
  // client-node asks for this switch before it speaks plain HTTP, as to `kubectl proxy`.
  const plain = /^http:/i.test(server) && { 'insecure-skip-tls-verify': true };
  const config = new KubeConfig();
  config.loadFromString(
    JSON.stringify({
      'current-context': 'only',
      contexts: [{ name: 'only', context: { cluster: 'only', user: 'only' } }],
      clusters: [{ name: 'only', cluster: { ...cluster, server, ...plain } }],
      users: [{ name: 'only', user }],
    }),
  );
  return config;
}

/** client-node builds the right agent for any proxy and certificate, but one that reuses no connection. */
function keptAlive(agent: Agent): Agent {
  const { options } = agent as Agent & { options: object };
  Object.assign(options, { keepAlive: true, timeout: IDLE_SOCKET_MS });
  // Node names a pool by the text of its certificates, three times for each request. Here they never differ.
  const getName = ({ host, port }: RequestOptions = {}): string => `${String(host)}:${String(port)}`;
  return Object.assign(agent, { keepAlive: true, getName });
}
