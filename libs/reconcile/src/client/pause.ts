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
