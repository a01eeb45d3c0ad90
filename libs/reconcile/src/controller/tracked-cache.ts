import type { Index } from '../cache/index-by.ts';
import type { Informer } from '../cache/informer.ts';
import { viewOf, type Source, type View } from '../cache/view.ts';
import { keyIn, resourceOf, type Kind } from '../kinds/kind.ts';
import type { KubeObject, Ref } from '../kinds/object.ts';
import type { Cache } from './context.ts';
import { EVERYTHING } from './subscriptions.ts';

type Subscribe = (informer: Informer, topic: string, index?: Index) => void;

/** One reconcile's window on its controller's caches. */
export class TrackedCache implements Cache {
  readonly #informers: ReadonlyMap<View, Informer>;
  readonly #subscribe: Subscribe;

  constructor(informers: ReadonlyMap<View, Informer>, subscribe: Subscribe = () => undefined) {
    this.#informers = informers;
    this.#subscribe = subscribe;
  }

  get<T extends KubeObject>(source: Source<T>, ref: Ref): T | undefined {
    const informer = this.#informerOf(source);
    const kind = informer.view.of;
    if (kind.scope === 'Namespaced' && !ref.namespace)
      throw new TypeError(`To get a ${kind.kind}, name its namespace`);
    this.#subscribe(informer, keyIn(kind, ref));
    return informer.store.objects.get(keyIn(kind, ref)) as T | undefined;
  }

  find<T extends KubeObject>(index: Index<T>, value: string): T[] {
    const informer = this.#informerOf(index.view);
    this.#subscribe(informer, value, index);
    return inOrder(informer, informer.store.indexed(index).get(value)) as T[];
  }

  list<T extends KubeObject>(source: Source<T>): T[] {
    const informer = this.#informerOf(source);
    this.#subscribe(informer, EVERYTHING);
    return inOrder(informer, informer.store.objects.keys()) as T[];
  }

  isServed(source: Source): boolean {
    return this.#informerOf(source).served;
  }

  /** A live read subscribes too, wherever the controller watches the kind. */
  subscribeTo(kind: Kind, ref: Ref): void {
    for (const informer of this.#informersOf(kind)) this.#subscribe(informer, keyIn(kind, ref));
  }

  /** The whole object or its certain absence, or `undefined` if no cache can tell. */
  whole(kind: Kind, ref: Ref): { object: KubeObject | undefined } | undefined {
    this.subscribeTo(kind, ref);
    for (const informer of this.#informersOf(kind)) {
      const object = informer.store.objects.get(keyIn(kind, ref));
      if (object ? object.kind !== undefined : informer.provesAbsenceOf(ref)) return { object };
    }
    return undefined;
  }

  #informersOf(kind: Kind): Informer[] {
    return [...this.#informers.values()].filter(({ view }) => resourceOf(view.of) === resourceOf(kind));
  }

  #informerOf(source: Source): Informer {
    const view = viewOf(source);
    const informer = this.#informers.get(view);
    if (informer) return informer;
    throw new TypeError(`This view of ${view.of.kind} is not cached: list it in the controller's "watches"`);
  }
}

/** In a fixed order, so that a decision does not depend on the order in which objects arrived. */
function inOrder({ store }: Informer, keys: Iterable<string>): KubeObject[] {
  return [...keys].sort().flatMap((key) => store.objects.get(key) ?? []);
}
