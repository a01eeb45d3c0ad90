const MAX_FOR_ALL = 64;
const MAX_FOR_ONE = 8;

/** Sends a request once there is room for it. */
export type Limiter = <T>(send: () => Promise<T>) => Promise<T>;

/** Bounds the requests in flight. Each key gets only a share, so one that has thousands delays only itself. */
export class InFlight {
  readonly #all = new Semaphore(MAX_FOR_ALL);
  // By key and not by reconcile, since a reconcile that fails may leave requests behind.
  readonly #byKey = new Map<string, Semaphore>();

  limiterFor(key: string): Limiter {
    return async (send) => {
      const own = this.#byKey.get(key) ?? new Semaphore(MAX_FOR_ONE);
      this.#byKey.set(key, own);
      try {
        return await own.run(() => this.#all.run(send));
      } finally {
        if (own.idle) this.#byKey.delete(key);
      }
    };
  }
}

/** First come, first served. */
class Semaphore {
  readonly #size: number;
  readonly #waiting: (() => void)[] = [];
  #users = 0;

  constructor(size: number) {
    this.#size = size;
  }

  get idle(): boolean {
    return this.#users === 0;
  }

  async run<T>(work: () => Promise<T>): Promise<T> {
    if (++this.#users > this.#size) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await work();
    } finally {
      this.#users--;
      this.#waiting.shift()?.();
    }
  }
}
