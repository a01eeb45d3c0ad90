/** Runs work one piece at a time for each key. */
export class KeyedMutex {
  readonly #last = new Map<string, Promise<unknown>>();
  readonly #stopsQueue: (error: unknown) => boolean;

  /** @param stopsQueue Whether all that is waiting fails with this error too. */
  constructor(stopsQueue: (error: unknown) => boolean = () => false) {
    this.#stopsQueue = stopsQueue;
  }

  async take<T>(key: string, work: () => Promise<T>): Promise<T> {
    const turn = (this.#last.get(key) ?? Promise.resolve()).then(work, (error: unknown) => {
      if (this.#stopsQueue(error)) throw error;
      return work();
    });
    this.#last.set(key, turn);
    try {
      return await turn;
    } finally {
      if (this.#last.get(key) === turn) this.#last.delete(key);
    }
  }
}
