import { sameJson } from '../kinds/json.ts';
import type { KubeObject } from '../kinds/object.ts';
import type { Store } from './store.ts';

/** The state of one object as of a resource version. No object means that it is absent. */
export interface Observation {
  version: string;
  object: KubeObject | undefined;
}

/** A write that the server confirmed. */
export interface Confirmation extends Observation {
  /** The version that the write was conditional on; none for a create. */
  base: string | undefined;
  author: unknown;
}

export interface Change {
  key: string;
  previous: KubeObject | undefined;
  object: KubeObject | undefined;
  /** Set only if the change holds nothing but this author's write. */
  author?: unknown;
}

interface Hold {
  writes: number;
  newest: string | undefined;
  deferred: Observation[];
}

/**
 * Merges two streams into one store: what the watch reports, and the replies to this process's own writes.
 *
 * A reply goes into the store at once, and sets a floor under its key, so that a lagging watch cannot take the
 * object back in time. While a write is in flight the watch's news of that key waits, so the reply always comes
 * before its own echo.
 */
export class Replica {
  readonly #store: Store;
  readonly #onChange: (change: Change) => void;
  readonly #floors = new Map<string, string>();
  readonly #holds = new Map<string, Hold>();
  readonly #covers: (key: string) => boolean;

  /** @param covers Which of the store's keys are this replica's. */
  constructor(
    store: Store,
    onChange: (change: Change) => void,
    covers: (key: string) => boolean = () => true,
  ) {
    this.#store = store;
    this.#onChange = onChange;
    this.#covers = covers;
  }

  /** The list that follows holds every write confirmed so far, and is right even if versions went backwards. */
  beginList(): void {
    this.#floors.clear();
    for (const hold of this.#holds.values()) hold.deferred = [];
  }

  endList(objects: ReadonlyMap<string, KubeObject>, version: string): void {
    const known = [...this.#store.objects.keys(), ...this.#holds.keys()].filter(this.#covers);
    for (const key of new Set([...known, ...objects.keys()])) {
      const object = objects.get(key);
      // The floor under a deletion is the object's last version, which a list may be past and still hold.
      this.see(key, { version: object?.metadata.resourceVersion ?? version, object });
    }
    this.advance(version);
  }

  see(key: string, observation: Observation): void {
    const hold = this.#holds.get(key);
    if (hold) hold.deferred.push(observation);
    else if (!isAtLeast(this.#floors.get(key), observation.version)) this.#put(key, observation.object);
  }

  /** The watch has come this far, so the floors up to here have done their job. */
  advance(version: string): void {
    for (const [key, floor] of this.#floors) {
      if (!isAtLeast(version, floor)) break;
      if (!this.#holds.has(key)) this.#floors.delete(key);
    }
  }

  /** Call before sending a write. Call the result when it ends, with the confirmation if there was one. */
  beginWrite(key: string): (confirmation?: Confirmation) => void {
    const hold = this.#holds.get(key) ?? { writes: 0, newest: undefined, deferred: [] };
    hold.writes++;
    this.#holds.set(key, hold);
    return (confirmation) => {
      if (confirmation) this.#confirm(key, hold, confirmation);
      if (--hold.writes > 0) return;
      this.#holds.delete(key);
      for (const observation of hold.deferred) this.see(key, observation);
    };
  }

  #confirm(key: string, hold: Hold, { version, object, base, author }: Confirmation): void {
    // Replies to overlapping writes can arrive out of order. A deletion repeats the version that it ended.
    if (isAtLeast(hold.newest, version) && (object !== undefined || hold.newest !== version)) return;
    hold.newest = version;
    this.#floors.delete(key);
    this.#floors.set(key, version);
    const alone = this.#store.objects.get(key)?.metadata.resourceVersion === base;
    this.#put(key, object, alone && object ? author : undefined);
  }

  #put(key: string, object: KubeObject | undefined, author?: unknown): void {
    const previous = this.#store.objects.get(key);
    if (previous && object && previous.metadata.uid !== object.metadata.uid) {
      this.#put(key, undefined);
      this.#put(key, object);
      return;
    }
    this.#store.set(key, object);
    if (!sameJson(versionless(previous), versionless(object)))
      this.#onChange({ key, previous, object, author });
  }
}

function versionless(object: KubeObject | undefined): unknown {
  return object && { ...object, metadata: { ...object.metadata, resourceVersion: undefined } };
}

/** Versions of one resource are integers of any length, except from aggregated APIs, where only equality counts. */
function isAtLeast(a: string | undefined, b: string): boolean {
  if (a === undefined || !/^\d+$/.test(a + b)) return a === b;
  return a.length === b.length ? a >= b : a.length > b.length;
}
