import { once } from 'node:events';
import { createServer, type TLSSocket } from 'node:tls';
import { asFailure, EXIT, Failure } from '../contract.ts';
import { messagesFrom, send, TLS, type Change } from '../protocol.ts';
import type { Target } from './target.ts';

const LOOK_MS = 20;

interface ServeOptions {
  port: number;
  key: Buffer;
  isLastRoundDue: () => boolean;
}

/** Takes one sender's changes. Resolves once the copy is published. */
export async function serve(target: Target, { port, key, isLastRoundDue }: ServeOptions): Promise<void> {
  // It goes on listening, for the readiness probe.
  const server = createServer({ ...TLS, pskCallback: () => key }).listen(port);
  const [socket] = (await once(server, 'secureConnection')) as [TLSSocket];
  const orders = setInterval(() => {
    if (!isLastRoundDue()) return;
    send(socket, { type: 'lastRound' });
    clearInterval(orders);
  }, LOOK_MS);

  let failure: Failure | undefined;
  let isPublished = false;
  // The sender hangs up first, so that it misses no answer.
  for await (const changes of messagesFrom<Change[]>(socket)) {
    if (failure) continue;
    try {
      await target.apply(changes);
      isPublished = changes.at(-1)?.type === 'publish';
      send(socket, { type: 'applied' });
    } catch (error) {
      failure = giveUp(target, error);
      send(socket, { type: 'failed', message: failure.message, exitCode: failure.exitCode });
    }
  }
  if (failure) throw failure;
  // Only the sender knows why it has gone, so ours must not be the first pod to end. The move deletes it.
  if (!isPublished) await once(server, 'close');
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
