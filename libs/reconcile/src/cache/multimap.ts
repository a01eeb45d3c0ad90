/** A map from a text to a set of texts. Most hold just one, which is kept bare, since a `Set` costs ten times as much. */
export class Multimap {
  readonly #entries = new Map<string, string | Set<string>>();

  get(key: string): Iterable<string> {
    const entry = this.#entries.get(key) ?? [];
    return typeof entry === 'string' ? [entry] : entry;
  }

  has(key: string): boolean {
    return this.#entries.has(key);
  }

  keys(): Iterable<string> {
    return this.#entries.keys();
  }

  add(key: string, value: string): void {
    const entry = this.#entries.get(key) ?? value;
    if (typeof entry !== 'string') entry.add(value);
    else this.#entries.set(key, entry === value ? value : new Set([entry, value]));
  }

  delete(key: string, value: string): void {
    const entry = this.#entries.get(key);
    const emptied = typeof entry === 'object' ? entry.delete(value) && entry.size === 0 : entry === value;
    if (emptied) this.#entries.delete(key);
  }
}
