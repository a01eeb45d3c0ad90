import { on } from 'node:events';
import { createServer, type TLSSocket } from 'node:tls';
import { asFailure, EXIT, Failure } from '../contract.ts';
import { messagesFrom, send, TLS, type Change } from '../protocol.ts';
import type { Target } from './target.ts';

const LOOK_MS = 20;

interface ServeOptions {
  port: number;
  listenOn?: string;
  key: Buffer;
  isLastRoundDue: () => boolean;
}

/**
 * Takes changes until a sender has the copy published. It outlives a sender that goes, since only that one's pod can
 * tell why, and starts over with the next.
 */
export async function serve(target: Target, options: ServeOptions): Promise<void> {
  const { port, listenOn, key, isLastRoundDue } = options;
  const server = createServer({ ...TLS, pskCallback: () => key }).listen(port, listenOn);
  let latest: TLSSocket | undefined;
  server.on('secureConnection', (socket) => {
    // A sender whose node is lost never hangs up.
    latest?.destroy(new Error('another sender has come'));
    latest = socket.on('error', () => undefined);
  });
  for await (const [socket] of on(server, 'secureConnection') as AsyncIterable<[TLSSocket]>) {
    const orders = setInterval(() => {
      if (!isLastRoundDue()) return;
      send(socket, { type: 'lastRound' });
      clearInterval(orders);
    }, LOOK_MS);
    const isPublished = await receive(target, socket);
    clearInterval(orders);
    if (isPublished) return;
    target.startOver?.();
  }
}

async function receive(target: Target, socket: TLSSocket): Promise<boolean> {
  let failure: Failure | undefined;
  let isPublished = false;
  // The sender hangs up first, so that it misses no answer.
  for await (const changes of messagesFrom<Change[]>(socket)) {
    if (failure) continue;
    try {
      await target.apply(changes);
      isPublished ||= changes.at(-1)?.type === 'publish';
      send(socket, { type: 'applied' });
    } catch (error) {
      failure = giveUp(target, error);
      send(socket, { type: 'failed', message: failure.message, exitCode: failure.exitCode });
    }
  }
  if (failure) throw failure;
  return isPublished;
}

/** Others' files on the new volume are worse news than any other, since they keep it from being deleted. */
export function giveUp(target: Target, cause: unknown): Failure {
  try {
    target.giveUp?.();
  } catch (error) {
    if (asFailure(error).exitCode === EXIT.notEmpty) return asFailure(error);
  }
  return asFailure(cause);
}
