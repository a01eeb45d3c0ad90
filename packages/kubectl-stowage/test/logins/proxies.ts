// Proxies that lead to one port on loopback, whatever they are asked for.
import { afterAll } from '@jest/globals';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net, { type AddressInfo, type Server, type Socket } from 'node:net';

export const LOGIN = 'clerk:s3cret@/';

/** Resolves to its `host:port`. It is closed after the file's tests. */
export async function listening(server: Server) {
  const sockets: Socket[] = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => undefined)));
  afterAll(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export async function startProxies(port: number, tls: { cert: string; key: string }) {
  /** The hosts that clients have asked for. */
  const asked = new Set<string>();
  const tunnel = (client: Socket, host: string, greeting: string | Buffer) => {
    asked.add(host);
    client.write(greeting);
    const server = net.connect(port, '127.0.0.1').on('error', () => client.destroy());
    client
      .on('error', () => undefined)
      .on('close', () => server.destroy())
      .pipe(server)
      .pipe(client);
  };

  const connecting = (server: http.Server, login?: string) =>
    server.on('connect', ({ url, headers }, client: Socket) => {
      if (login && headers['proxy-authorization'] !== `Basic ${btoa(login)}`)
        client.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
      else tunnel(client, url!.replace(/:\d+$/, ''), 'HTTP/1.1 200 OK\r\n\r\n');
    });

  const socks = (login?: string) =>
    net.createServer((client) => {
      const answer = async (...bytes: number[]) => {
        client.write(Buffer.from(bytes));
        return (await once(client, 'data'))[0] as Buffer;
      };
      const serve = async () => {
        await once(client, 'data');
        let request = await answer(5, login ? 2 : 0);
        if (login) {
          const end = 2 + request[1]!;
          if (`${request.subarray(2, end)}:${request.subarray(end + 1)}` !== login)
            return void client.end(Buffer.from([1, 1]));
          request = await answer(1, 0);
        }
        const host =
          request[3] === 3 ? request.subarray(5, -2).toString() : request.subarray(4, -2).join('.');
        tunnel(client, host, Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
      };
      serve().catch(() => client.destroy());
    });

  return {
    asked,
    http: await listening(connecting(http.createServer())),
    guardedHttp: await listening(connecting(http.createServer(), LOGIN)),
    https: await listening(connecting(https.createServer(tls))),
    socks: await listening(socks()),
    guardedSocks: await listening(socks(LOGIN)),
    silent: await listening(net.createServer()),
  };
}
