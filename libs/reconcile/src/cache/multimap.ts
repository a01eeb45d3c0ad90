/** A map from a key to a set of values, which keeps no empty set. */
export class Multimap<Key, Value> {
  readonly #sets = new Map<Key, Set<Value>>();

  get(key: Key): Iterable<Value> {
    return this.#sets.get(key) ?? [];
  }

  has(key: Key): boolean {
    return this.#sets.has(key);
  }

  keys(): Iterable<Key> {
    return this.#sets.keys();
  }

  add(key: Key, value: Value): void {
    const set = this.#sets.get(key);
    if (set) set.add(value);
    else this.#sets.set(key, new Set([value]));
  }

  delete(key: Key, value: Value): void {
    const set = this.#sets.get(key);
    if (set?.delete(value) && set.size === 0) this.#sets.delete(key);
  }
}
