import type { KubeObject } from '../kinds/object.ts';
import type { Index } from './index-by.ts';
import { Multimap } from './multimap.ts';

/** Objects by key, with indexes that are built when they are first used. */
export class Store {
  readonly #objects = new Map<string, KubeObject>();
  readonly #indexes = new Map<Index, Multimap>();
  readonly #onError: (error: unknown, key: string) => void;

  constructor(onError: (error: unknown, key: string) => void) {
    this.#onError = onError;
  }

  get objects(): ReadonlyMap<string, KubeObject> {
    return this.#objects;
  }

  set(key: string, object: KubeObject | undefined): void {
    for (const [index, keys] of this.#indexes) {
      for (const value of this.valuesOf(index, key, this.#objects.get(key))) keys.delete(value, key);
      for (const value of this.valuesOf(index, key, object)) keys.add(value, key);
    }
    if (object) this.#objects.set(key, object);
    else this.#objects.delete(key);
  }

  /** The keys of the objects under each of the index's values. */
  indexed(index: Index): Multimap {
    let keys = this.#indexes.get(index);
    if (!keys) {
      this.#indexes.set(index, (keys = new Multimap()));
      for (const [key, object] of this.#objects) {
        for (const value of this.valuesOf(index, key, object)) keys.add(value, key);
      }
    }
    return keys;
  }

  /** An object that the index's function cannot digest is filed nowhere, and harms no other. */
  valuesOf(index: Index, key: string, object: KubeObject | undefined): readonly string[] {
    try {
      return object ? index.valuesOf(object) : [];
    } catch (error) {
      this.#onError(error, key);
      return [];
    }
  }
}
