import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { checkServerIdentity } from 'node:tls';

import { Credentials, type Authorization } from './credentials.ts';
import { ApiError, messageOf } from './errors.ts';
import type { Limiter } from './in-flight.ts';
import type { Endpoint } from './kubeconfig.ts';
import { pause, unlessAborted } from './pause.ts';

const DEADLINE_MS = 30_000;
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
  fence?: Fence;
  /** Without one it is sent at once, as a watch and the Lease's renewal must be. */
  limiter?: Limiter;
}

/** JSON over keep-alive HTTP, with a deadline on every request. */
export class Transport {
  readonly server: string;
  /** Hears of each reply, by its status code or `<error>`. */
  onReply: (method: string, code: string) => void = () => undefined;
  readonly #url: URL;
  readonly #credentials: Credentials;

  constructor(endpoint: Endpoint) {
    this.server = endpoint.server;
    this.#url = new URL(endpoint.server);
    this.#credentials = new Credentials(endpoint);
  }

  json(request: HttpRequest): Promise<unknown> {
    const send = async (): Promise<unknown> => JSON.parse(await textOf(await this.open(request), request));
    return request.limiter?.(send) ?? send();
  }

  /** Resolves to the body of a successful reply, which fails when the deadline passes. */
  async open(request: HttpRequest): Promise<IncomingMessage> {
    const deadline = performance.now() + (request.timeoutMs ?? DEADLINE_MS);
    for (let tries = 1; ; tries++) {
      const reply = await this.#send(
        request,
        await unlessAborted(this.#credentials.get(), request.signal),
        deadline,
      );
      const code = reply.statusCode ?? 0;
      if (code < 300) return reply;

      const error = new ApiError(code, jsonOrText(await textOf(reply, request)));
      const wait = retryAfterMs(reply);
      if (code === 401 && tries === 1) this.#credentials.forget();
      else if (tries > MAX_RETRIES || performance.now() + wait >= deadline) throw error;
      else await pause(wait, request.signal);
    }
  }

  #send(request: HttpRequest, pass: Authorization, deadline: number): Promise<IncomingMessage> {
    const { method, signal, body, origin, alias } = request;
    const url = origin === undefined ? this.#url : new URL(origin);
    signal?.throwIfAborted();
    const allowedMs = Math.floor(request.fence?.() ?? Infinity);
    if (allowedMs <= 0) throw new Error('This process does not hold the lease, so it may not write');
    const timeoutMs = Math.max(1, Math.min(allowedMs, Math.floor(deadline - performance.now())));
    // The server gives up too, so that a write which is slow to arrive or to be admitted does not land late.
    const query = method === 'GET' ? request.query : { ...request.query, timeout: `${timeoutMs}ms` };
    const payload = body === undefined ? undefined : Buffer.from(JSON.stringify(body));

    return new Promise((resolve, reject) => {
      const outgoing = (url.protocol === 'http:' ? http : https).request({
        // Without the brackets of an IPv6 address.
        host: url.hostname.replace(/^\[|\]$/g, ''),
        port: url.port,
        protocol: url.protocol,
        path: url.pathname.replace(/\/$/, '') + request.path + queryString(query),
        method,
        agent: pass.agent,
        auth: pass.auth,
        ...(alias && { checkServerIdentity: acceptingAlso(alias) }),
        headers: {
          ...pass.headers,
          accept: request.accept ?? 'application/json',
          'user-agent': 'stowage',
          ...(payload && {
            'content-type': request.contentType ?? 'application/json',
            'content-length': payload.length,
          }),
        },
      });
      let reply: IncomingMessage | undefined;
      const timer = setTimeout(() => {
        this.#credentials.closeIdleConnections();
        (reply ?? outgoing).destroy(new Error(`${method} ${request.path} timed out`));
      }, timeoutMs);
      // Node's own `signal` option costs several listeners more.
      const abort = (): void => void (reply ?? outgoing).destroy(signal?.reason as Error);
      signal?.addEventListener('abort', abort);
      outgoing.on('close', () => {
        signal?.removeEventListener('abort', abort);
        clearTimeout(timer);
      });
      outgoing.on('response', (response) => {
        this.onReply(method, String(response.statusCode));
        resolve((reply = response));
      });
      outgoing.on('error', (cause: NodeJS.ErrnoException) => {
        if (reply) return;
        this.onReply(method, '<error>');
        // The server may close an idle connection just as we reuse it. Only a read is sure not to have landed.
        if (method === 'GET' && outgoing.reusedSocket && cause.code === 'ECONNRESET') {
          resolve(Promise.resolve().then(() => this.#send(request, pass, deadline)));
        } else if (signal?.aborted) reject(signal.reason as Error);
        else {
          const whom = origin ?? `the API server at ${this.server}`;
          reject(new Error(`Cannot reach ${whom}: ${messageOf(cause)}`, { cause }));
        }
      });
      outgoing.end(payload);
    });
  }
}

function acceptingAlso(alias: string): typeof checkServerIdentity {
  return (host, certificate) =>
    checkServerIdentity(alias, certificate) && checkServerIdentity(host, certificate);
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
