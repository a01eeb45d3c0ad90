import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../client/errors.ts';

export interface Answer {
  code: number;
  body: string;
  contentType?: string;
}

export interface Endpoints {
  port: number;
  close: () => void;
}

/** Splits Go's spelling of an address: `:8080`, `127.0.0.1:8080` or `[::1]:8080`. */
export function parseAddress(address: string): { host: string | undefined; port: number } {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]*)):(\d{1,5})$/.exec(address) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new RangeError('Expected HOST:PORT, :PORT, or 0 for none.');
  return { host: bracketed ?? (plain === '' ? undefined : plain), port: Number(port) };
}

/** Serves plain text at a few fixed paths. */
export async function serve(
  address: string,
  routes: Record<string, () => Answer | Promise<Answer>>,
): Promise<Endpoints> {
  const answerTo = async (path = ''): Promise<Answer> =>
    (Object.hasOwn(routes, path) ? routes[path]?.() : undefined) ?? { code: 404, body: 'not found' };

  const server = createServer((request, response) => {
    void answerTo(request.url?.split('?')[0])
      .catch((error: unknown): Answer => ({ code: 500, body: messageOf(error) }))
      .then(({ code, body, contentType = 'text/plain; charset=utf-8' }) => {
        response.writeHead(code, { 'content-type': contentType }).end(body);
      });
  });
  try {
    await once(server.listen(parseAddress(address)), 'listening');
  } catch (cause) {
    throw new Error(`Cannot serve ${Object.keys(routes).join(' and ')} on ${address}: ${messageOf(cause)}`, {
      cause,
    });
  }
  return {
    port: (server.address() as AddressInfo).port,
    close: () => {
      server.close().closeAllConnections();
    },
  };
}
