import { hash } from 'node:crypto';

const CAPACITY = 50_000;

/** A short, stable name for any JSON value. */
export function digest(value: unknown): string {
  return hash('sha256', JSON.stringify(value)).slice(0, 24);
}

/** A bounded memory of digests. It only saves requests, so forgetting is always safe. */
export class Recent {
  readonly #expiries = new Map<string, number>();

  has(id: string): boolean {
    return (this.#expiries.get(id) ?? 0) > performance.now();
  }

  add(id: string, forMs = Infinity): void {
    this.#expiries.delete(id);
    this.#expiries.set(id, performance.now() + forMs);
    if (this.#expiries.size <= CAPACITY) return;
    const [oldest = id] = this.#expiries.keys();
    this.#expiries.delete(oldest);
  }
}
