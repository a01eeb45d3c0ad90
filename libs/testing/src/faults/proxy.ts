import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { Agent, request as httpsRequest } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSecureContext } from 'node:tls';
import type { Cluster } from '../control-plane/cluster.ts';
import { writeKubeconfig } from '../control-plane/kubeconfig.ts';
import { parseRequest, type SeenRequest } from './request.ts';
import { WatchRelay } from './watch-relay.ts';

/**
 * What happens to a request.
 * - `drop`: the connection is cut before the server sees it.
 * - `loseReply`: the server acts on it, and then the connection is cut.
 * - `stall`: it is neither passed on nor answered.
 * - `delayMs`: it is passed on late, even if its sender has given up.
 * - `delayReplyMs`: the server acts on it, and the reply is late.
 * - `status`: it is refused with that code, such as 409, 410 or 429.
 */
export type Fault =
  'drop' | 'loseReply' | 'stall' | { delayMs: number } | { delayReplyMs: number } | { status: number };

/** Chooses requests: a function, or fields that must be equal, such as `{ verb: 'patch', resource: 'pods' }`. */
export type RequestFilter = Partial<SeenRequest> | ((request: SeenRequest) => boolean);

/**
 * Starts a proxy to put between a controller and the real API server. Close it when done.
 * @param token Whose rights its kubeconfig has. Default: the administrator's.
 *
 * @example
 * const proxy = await startProxy(cluster);
 * await cluster.run({ ...operator, kubeconfig: proxy.kubeconfig });
 * proxy.inject({ verb: 'create' }, 'loseReply');
 */
export async function startProxy(cluster: Cluster, token = cluster.admin.token): Promise<FaultProxy> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const port = String((server.address() as AddressInfo).port);
  const kubeconfig = await writeKubeconfig(join(cluster.folder, `proxy-${port}.kubeconfig`), {
    server: `http://127.0.0.1:${port}`,
    token,
  });
  // Made once, since each watch takes a new connection.
  const secureContext = createSecureContext({ ca: await readFile(cluster.admin.certificateAuthority) });
  const agent = new Agent({ keepAlive: true, secureContext });
  return new FaultProxy(server, kubeconfig, { url: cluster.admin.server, agent, token });
}

interface Upstream {
  url: string;
  agent: Agent;
  /** Added here, since no client sends one over plain HTTP. */
  token: string;
}

/** Records the requests that pass, and disturbs those that you choose. From {@link startProxy}. */
export class FaultProxy {
  /** The path of a kubeconfig that goes through the proxy. */
  readonly kubeconfig: string;
  /** Every request so far, in order. */
  readonly requests: SeenRequest[] = [];
  /** Is asked when the server has answered, before the client hears of it. `true` loses the reply. */
  onAnswer: (request: SeenRequest) => boolean = () => false;
  readonly #server: Server;
  readonly #upstream: Upstream;
  readonly #rules = new Set<{ filter: RequestFilter; fault: Fault; times: number }>();
  readonly #stalls = new Set<{ filter: RequestFilter }>();
  readonly #watches = new Set<WatchRelay>();
  #closed = false;

  constructor(server: Server, kubeconfig: string, upstream: Upstream) {
    this.kubeconfig = kubeconfig;
    this.#server = server;
    this.#upstream = upstream;
    server.on('request', (incoming: IncomingMessage, response: ServerResponse) => {
      this.#handle(incoming, response).catch(() => response.destroy());
    });
  }

  /** The requests that asked to store something, Events and refused ones included. */
  get writes(): SeenRequest[] {
    return this.requests.filter(({ isWrite }) => isWrite);
  }

  /** The stalled watches that are holding events back, by the age of their oldest. */
  get laggingWatches(): SeenRequest[] {
    const lagging = [...this.#watches].filter(({ heldSince }) => heldSince !== undefined);
    return lagging.sort((a, b) => Number(a.heldSince) - Number(b.heldSince)).map(({ request }) => request);
  }

  /** Disturbs the next requests that match. Returns a function that ends the fault early. */
  inject(filter: RequestFilter, fault: Fault, times = 1): () => void {
    const rule = { filter, fault, times };
    this.#rules.add(rule);
    return () => this.#rules.delete(rule);
  }

  /** Keeps watches open but silent. Returns a function that delivers what was held, and lets them flow again. */
  stallWatches(filter: RequestFilter = {}): () => void {
    const stall = { filter };
    this.#stalls.add(stall);
    return () => {
      this.#stalls.delete(stall);
      for (const watch of this.#watches) watch.flush();
    };
  }

  /** Ends open watches with a 410, so that their clients must list again. Events that were held are lost. */
  expireWatches(filter: RequestFilter = {}): void {
    for (const watch of this.#watches) if (matches(filter, watch.request)) watch.expire();
  }

  /** Cuts every connection, and accepts no more. */
  close(): void {
    this.#closed = true;
    this.#server.close().closeAllConnections();
    this.#upstream.agent.destroy();
  }

  async #handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const payload = await buffer(incoming);
    const request = parseRequest(incoming, payload);
    this.requests.push(request);
    const fault = this.#faultFor(request);
    const { delayMs, delayReplyMs, status }: { delayMs?: number; delayReplyMs?: number; status?: number } =
      typeof fault === 'object' ? fault : {};
    if (fault === 'stall') return;
    if (fault === 'drop' || this.#closed) throw new Error('Dropped');
    if (status) {
      response.writeHead(status, {
        'content-type': 'application/json',
        ...(status === 429 && { 'retry-after': '1' }),
      });
      response.end(JSON.stringify({ kind: 'Status', code: status, message: `Injected ${status}` }));
      return;
    }

    const reply = await this.#forward(incoming, payload, delayMs);
    request.code = reply.statusCode;
    reply.on('error', () => response.destroy());
    response.on('close', () => reply.destroy());
    if (this.onAnswer(request) || fault === 'loseReply' || response.destroyed) {
      reply.destroy();
      throw new Error('Lost');
    }
    if (delayReplyMs) await sleep(delayReplyMs);
    response.writeHead(reply.statusCode ?? 502, reply.headers);
    if (request.verb === 'watch' && reply.statusCode === 200) this.#relay(request, reply, response);
    else reply.pipe(response);
  }

  /** A delay holds back the body alone where there is one, as a slow network would: the server's clock runs. */
  async #forward(
    { method, url = '', headers }: IncomingMessage,
    payload: Buffer,
    delayMs = 0,
  ): Promise<IncomingMessage> {
    const { url: server, agent, token } = this.#upstream;
    const outgoing = httpsRequest(server + url, {
      method,
      agent,
      headers: { authorization: `Bearer ${token}`, ...headers, host: new URL(server).host },
    });
    const answered = once(
      outgoing.on('error', () => undefined),
      'response',
    ) as Promise<[IncomingMessage]>;
    if (delayMs > 0 && payload.length > 0) outgoing.flushHeaders();
    if (delayMs > 0) setTimeout(() => outgoing.end(payload), delayMs).unref();
    else outgoing.end(payload);
    return (await answered)[0];
  }

  #relay(request: SeenRequest, reply: IncomingMessage, response: ServerResponse): void {
    const watch = new WatchRelay(request, reply, response, () =>
      [...this.#stalls].some(({ filter }) => matches(filter, request)),
    );
    this.#watches.add(watch);
    response.on('close', () => this.#watches.delete(watch)).flushHeaders();
  }

  #faultFor(request: SeenRequest): Fault | undefined {
    const rule = [...this.#rules].find(({ filter }) => matches(filter, request));
    if (rule && --rule.times === 0) this.#rules.delete(rule);
    return rule?.fault;
  }
}

function matches(filter: RequestFilter, request: SeenRequest): boolean {
  if (typeof filter === 'function') return filter(request);
  return Object.entries(filter).every(([field, value]) => request[field as keyof SeenRequest] === value);
}
