import { hash } from 'node:crypto';
import QuickLRU from 'quick-lru';

/** A short, stable name for any JSON value. */
export function digest(value: unknown): string {
  return hash('sha256', JSON.stringify(value)).slice(0, 24);
}

/** A bounded memory of digests. It only saves requests, so forgetting is always safe. */
export class Recent extends QuickLRU<string, true> {
  constructor() {
    super({ maxSize: 50_000 });
  }
}
