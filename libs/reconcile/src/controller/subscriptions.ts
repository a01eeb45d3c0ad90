import type { Index } from '../cache/index-by.ts';
import type { Informer } from '../cache/informer.ts';
import { Multimap } from '../cache/multimap.ts';
import type { Change } from '../cache/replica.ts';

/** The topic of a whole view. No object has this key. */
export const EVERYTHING = '*';

type Readers = Multimap;

interface Topics {
  objects: Readers;
  indexes: Map<Index, Readers>;
}

/** Remembers what each key read in its last reconcile, so that a change wakes exactly the keys that it concerns. */
export class Subscriptions {
  readonly #topics = new Map<Informer, Topics>();
  /** In two lists, since an object for each subscription would be a tenth of a large controller's heap. */
  readonly #byKey = new Map<string, { readers: Readers[]; topics: string[] }>();

  /** The topic is an object's key, or {@link EVERYTHING}, or with an index one of its values. */
  add(key: string, informer: Informer, topic: string, index?: Index): void {
    const topics = upsert(this.#topics, informer, (): Topics => ({
      objects: new Multimap(),
      indexes: new Map(),
    }));
    const readers = index ? upsert(topics.indexes, index, (): Readers => new Multimap()) : topics.objects;
    readers.add(topic, key);
    const own = upsert(this.#byKey, key, () => ({ readers: [], topics: [] }));
    own.readers.push(readers);
    own.topics.push(topic);
  }

  clear(key: string): void {
    const { readers = [], topics = [] } = this.#byKey.get(key) ?? {};
    for (const [i, topic] of topics.entries()) readers[i]?.delete(topic, key);
    this.#byKey.delete(key);
  }

  *readersOf(informer: Informer, change: Change): Generator<string> {
    const topics = this.#topics.get(informer);
    if (!topics) return;
    yield* topics.objects.get(change.key);
    yield* topics.objects.get(EVERYTHING);
    for (const [index, readers] of topics.indexes) {
      for (const value of valuesAround(informer, index, change)) yield* readers.get(value);
    }
  }
}

/** The index's values before and after a change. */
export function valuesAround({ store }: Informer, index: Index, { key, previous, object }: Change): string[] {
  return [...store.valuesOf(index, key, previous), ...store.valuesOf(index, key, object)];
}

function upsert<Key, Value>(map: Map<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}
