import { setTimeout as sleep } from 'node:timers/promises';
import { ConflictError } from '../writes/errors.ts';

const FIRST_PAUSE_MS = 200;
const MAX_PAUSE_MS = 5000;
const MAX_TRIES = 5;

/** For a command, which has no watches: looks until there is a result. The pauses grow, until `progressed` is called. */
export async function poll<T>(
  signal: AbortSignal,
  look: (progressed: () => void) => Promise<T | undefined>,
): Promise<T> {
  let pauseMs = 0;
  for (;;) {
    const result = await look(() => (pauseMs = 0));
    if (result !== undefined) return result;
    pauseMs = Math.min(pauseMs + FIRST_PAUSE_MS, MAX_PAUSE_MS);
    await sleep(pauseMs, undefined, { signal }).catch(() => {
      signal.throwIfAborted();
    });
  }
}

/** For `catch`, where the next look shows what the other party has done. */
export function unlessConflict(error: unknown): undefined {
  if (!(error instanceof ConflictError)) throw error;
}

/** For a command's write, which a controller may just precede. Each try must read and decide anew. */
export async function retryOnConflict<T>(attempt: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof ConflictError) || tries === MAX_TRIES) throw error;
    }
  }
}
