/** Waits, but no longer than until the signal aborts. It never rejects. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : ms);
    signal?.addEventListener('abort', end);
  });
}

/** The wait after `failures` failures in a row: it doubles from `first` up to `cap`. */
export function backoff(failures: number, first: number, cap: number): number {
  return Math.min(first * 2 ** (failures - 1), cap);
}

/** Up to a fifth less, so that many clients do not come back at once. */
export function jitter(ms: number): number {
  return ms * (1 - Math.random() / 5);
}

/** Stops waiting for work that others share, and that so cannot itself be aborted. */
export async function unlessAborted<T>(work: T | Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal || !(work instanceof Promise)) return work;
  let onAbort = (): void => undefined;
  const aborted = new Promise<never>((_, reject) => {
    onAbort = () => reject(signal.reason as Error);
  });
  if (signal.aborted) onAbort();
  signal.addEventListener('abort', onAbort);
  try {
    return await Promise.race([work, aborted]);
  } finally {
    signal.removeEventListener('abort', onAbort);
  }
}
