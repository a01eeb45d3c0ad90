import { setTimeout as sleep } from 'node:timers/promises';

/** Options of {@link eventually}. */
export interface EventuallyOptions {
  /** Default: 30 s. */
  withinMs?: number;
  /** Ends the wait early, with the signal's reason. */
  signal?: AbortSignal;
}

/**
 * Repeats a check until it stops throwing, and resolves to its result. In the end it rethrows the last failure.
 * Returning `false` counts as a failure.
 *
 * @example
 * await eventually(async () => expect(await api.get(ConfigMap, ref)).toBeDefined());
 */
export async function eventually<T>(
  check: () => T | Promise<T>,
  { withinMs = 30_000, signal }: EventuallyOptions = {},
): Promise<T> {
  const deadline = performance.now() + withinMs;
  for (let pauseMs = 10; ; pauseMs = Math.min(pauseMs * 1.5, 200)) {
    signal?.throwIfAborted();
    try {
      const result = await check();
      if (result !== false) return result;
      throw new Error(`Still false after ${withinMs} ms: ${String(check)}`);
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
    await sleep(pauseMs);
  }
}
