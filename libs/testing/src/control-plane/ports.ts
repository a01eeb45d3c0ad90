import getPort from 'get-port';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

export const HOST = '127.0.0.1';

/** Below the ephemeral range, where any outgoing connection could take one. */
const somePorts = (): number[] => Array.from({ length: 20 }, () => randomInt(10_000, 32_000));

/** A server binds its port only seconds later. So a socket that is named after it keeps other processes off, until this one ends. */
export async function reservePort(candidates = somePorts()): Promise<number> {
  const port = await getPort({ host: HOST, port: candidates });
  const reservation = createServer().listen(`\0stowage-port-${port}`).unref();
  return once(reservation, 'listening').then(
    () => port,
    (error: unknown) => {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
      return reservePort(candidates.filter((other) => other !== port));
    },
  );
}
