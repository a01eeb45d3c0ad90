import { keyOf, type Api, type Cache, type KubeObject, type Ref, type Source } from '@stowage/reconcile';

/** Finds objects in the cache, and reads them from the server, or else from the cache too. */
export class Reader {
  readonly cache: Cache;
  readonly #server: Api | undefined;

  constructor(cache: Cache, server?: Api) {
    this.cache = cache;
    this.#server = server;
  }

  async get<T extends KubeObject>(source: Source<T>, ref: Partial<Ref> | undefined): Promise<T | undefined> {
    if (!ref?.name || !this.cache.isServed(source)) return undefined;
    const named = { namespace: ref.namespace, name: ref.name };
    if (!this.#server) return this.cache.get(source, named);
    return (await this.#server.get('of' in source ? source.of : source, named)) as T | undefined;
  }

  /** Those of the objects that exist, each once. */
  async all<T extends KubeObject>(source: Source<T>, refs: (Partial<Ref> | undefined)[]): Promise<T[]> {
    if (refs.length === 0) return [];
    const distinct = new Map(refs.map((ref) => [keyOf({ ...ref, name: ref?.name ?? '' }), ref]));
    const objects = await Promise.all([...distinct.values()].map((ref) => this.get(source, ref)));
    return objects.filter((object) => object !== undefined);
  }
}

export function refsOf(objects: KubeObject[]): Ref[] {
  return objects.map(({ metadata }) => metadata);
}
