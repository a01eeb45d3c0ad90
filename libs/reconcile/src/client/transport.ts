import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { checkServerIdentity } from 'node:tls';
import { Credentials, type Authorization } from './credentials.ts';
import { ApiError, messageOf } from './errors.ts';
import type { Limiter } from './in-flight.ts';
import type { Trust } from './kubeconfig-file.ts';
import type { Endpoint } from './kubeconfig.ts';
import { pause, unlessAborted } from './pause.ts';
import { hostOf, proxyFor } from './proxy.ts';

const DEADLINE_MS = 30_000;
const DAY_MS = 86_400_000;
const MAX_RETRIES = 10;

/** The milliseconds for which this process may still write. */
export type Fence = () => number;

export interface HttpRequest {
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  /** A peer to ask in place of the server. */
  origin?: string;
  /** A second name for which the certificate may be valid. */
  alias?: string;
  path: string;
  query?: Record<string, string | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
  signal?: AbortSignal;
  /** For all tries and the whole reply together. */
  timeoutMs?: number;
  maxBytes?: number;
  /** No further try, even if the server invites one. */
  once?: boolean;
  fence?: Fence;
  /** Without one it is sent at once, as a watch and the Lease's renewal must be. */
  limiter?: Limiter;
}

/** JSON over keep-alive HTTP, with a deadline on every request. */
export class Transport {
  readonly endpoint: Endpoint;
  /** Hears of each reply, by its status code or `<error>`. */
  onReply: (method: string, code: string) => void = () => undefined;
  readonly #timeoutMs: number;
  readonly #proxy: URL | undefined;
  readonly #credentials: Credentials;

  constructor(endpoint: Endpoint, trust: Trust = endpoint.cluster) {
    const { requestTimeout } = endpoint.options;
    this.endpoint = endpoint;
    this.#timeoutMs = requestTimeout === undefined ? DEADLINE_MS : requestTimeout * 1000 || DAY_MS;
    this.#proxy = proxyFor(endpoint.server, endpoint.cluster['proxy-url']);
    this.#credentials = new Credentials(endpoint, trust);
  }

  /** The server and its proxy, for messages. */
  get server(): string {
    return describe(this.endpoint.server, this.#proxy);
  }

  json(request: HttpRequest): Promise<unknown> {
    const send = async (): Promise<unknown> => JSON.parse(await textOf(await this.open(request), request));
    return request.limiter?.(send) ?? send();
  }

  /** Resolves to the body of a successful reply, which fails when the deadline passes. */
  async open(request: HttpRequest): Promise<IncomingMessage> {
    let deadline: number | undefined;
    for (let tries = 1; ; tries++) {
      const login = await unlessAborted(this.#credentials.get(), request.signal);
      // The time that a person takes to sign in does not count.
      deadline ??= performance.now() + (request.timeoutMs ?? this.#timeoutMs);
      const reply = await this.#send(request, login, deadline);
      const code = reply.statusCode ?? 0;
      if (code < 300) return reply;

      const error = new ApiError(code, jsonOrText(await textOf(reply, request)));
      const wait = request.once ? Infinity : retryAfterMs(reply);
      if (code === 401 && tries === 1) {
        this.#credentials.forget(login, request.origin !== undefined);
        deadline = undefined;
      } else if (tries > MAX_RETRIES || performance.now() + wait >= deadline) throw error;
      else await pause(wait, request.signal);
    }
  }

  #send(request: HttpRequest, login: Authorization, deadline: number): Promise<IncomingMessage> {
    const { method, signal, body, origin, alias } = request;
    const url = origin === undefined ? this.endpoint.server : new URL(origin);
    const proxy = origin === undefined ? this.#proxy : proxyFor(url, this.endpoint.cluster['proxy-url']);
    const host = hostOf(url);
    signal?.throwIfAborted();
    const allowedMs = Math.floor(request.fence?.() ?? Infinity);
    if (allowedMs <= 0) throw new Error('This process does not hold the lease, so it may not write');
    const timeoutMs = Math.max(1, Math.min(allowedMs, Math.floor(deadline - performance.now())));
    // The server gives up too, so that a write which is slow to arrive or to be admitted does not land late.
    const query = method === 'GET' ? request.query : { ...request.query, timeout: `${timeoutMs}ms` };
    const payload = body === undefined ? undefined : Buffer.from(JSON.stringify(body));

    return new Promise((resolve, reject) => {
      const outgoing = (url.protocol === 'http:' ? http : https).request({
        host,
        port: url.port,
        protocol: url.protocol,
        path: url.pathname.replace(/\/$/, '') + request.path + queryString(query),
        method,
        agent: login.agents.through(proxy),
        // In a tunnel, Node would check the certificate against the proxy's name.
        checkServerIdentity: accepting(login.tls?.servername ?? host, alias),
        headers: {
          ...login.headers,
          accept: request.accept ?? 'application/json',
          'user-agent': 'stowage',
          ...(payload && {
            'content-type': request.contentType ?? 'application/json',
            'content-length': payload.length,
          }),
        },
      });
      let reply: IncomingMessage | undefined;
      const fail = (cause: Error): void => {
        const whom = `${origin ? '' : 'the API server at '}${describe(url, proxy)}`;
        reject(
          signal?.aborted
            ? (signal.reason as Error)
            : new Error(`Cannot reach ${whom}: ${messageOf(cause)}`, { cause }),
        );
      };
      // A request that still waits for its proxy emits no error.
      const end = (cause: Error): void => {
        (reply ?? outgoing).destroy(cause);
        fail(cause);
      };
      const timer = setTimeout(() => {
        login.agents.closeIdleConnections();
        end(new Error(`${method} ${request.path} timed out`));
      }, timeoutMs);
      // Node's own `signal` option costs several listeners more.
      const abort = (): void => end(signal?.reason as Error);
      signal?.addEventListener('abort', abort);
      outgoing.on('close', () => {
        signal?.removeEventListener('abort', abort);
        clearTimeout(timer);
      });
      // Or its refusal would pass for the server's.
      if (proxy)
        outgoing.on('proxyConnect', ({ statusCode }: { statusCode: number }) => {
          if (statusCode !== 200)
            end(new Error(`the proxy answered ${statusCode} ${http.STATUS_CODES[statusCode] ?? ''}`));
        });
      outgoing.on('response', (response) => {
        this.onReply(method, String(response.statusCode));
        resolve((reply = response));
      });
      outgoing.on('error', (cause: NodeJS.ErrnoException) => {
        if (reply) return;
        this.onReply(method, '<error>');
        // The server may close an idle connection just as we reuse it. Only a read is sure not to have landed.
        if (method === 'GET' && outgoing.reusedSocket && cause.code === 'ECONNRESET')
          resolve(Promise.resolve().then(() => this.#send(request, login, deadline)));
        else fail(cause);
      });
      outgoing.end(payload);
    });
  }
}

function accepting(name: string, alias = name): typeof checkServerIdentity {
  return (_, certificate) =>
    checkServerIdentity(alias, certificate) && checkServerIdentity(name, certificate);
}

/** A proxy's address may hold a password. */
function describe({ href }: URL, proxy: URL | undefined): string {
  return href.replace(/\/$/, '') + (proxy ? ` through the proxy ${proxy.protocol}//${proxy.host}` : '');
}

function queryString(query: HttpRequest['query'] = {}): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return given.length > 0 ? `?${new URLSearchParams(given).toString()}` : '';
}

/** `Infinity` if the server did not invite another try. */
function retryAfterMs({ statusCode = 0, headers }: IncomingMessage): number {
  const seconds = Number(headers['retry-after'] ?? NaN);
  if (statusCode !== 429 && (statusCode < 500 || Number.isNaN(seconds))) return Infinity;
  return 1000 * Math.max(Number.isNaN(seconds) ? 1 : seconds, 0.1);
}

async function textOf(reply: IncomingMessage, { path, maxBytes = Infinity }: HttpRequest): Promise<string> {
  const chunks: Buffer[] = [];
  await new Promise((resolve, reject) => {
    let bytes = 0;
    reply.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes <= maxBytes) return;
      reject(new RangeError(`The reply to ${path} is longer than ${maxBytes} bytes`));
      reply.destroy();
    });
    reply.on('error', reject).on('end', resolve);
  });
  return Buffer.concat(chunks).toString();
}

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
