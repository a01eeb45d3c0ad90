import { Informer } from '../cache/informer.ts';
import { viewOf, type Source } from '../cache/view.ts';
import type { Client } from '../client/client.ts';
import { hasCode } from '../client/errors.ts';
import type { Cache } from '../controller/context.ts';
import { TrackedCache } from '../controller/tracked-cache.ts';
import type { Kind } from '../kinds/kind.ts';
import type { KubeObject } from '../kinds/object.ts';

/** What a snapshot holds. */
export interface SnapshotOptions {
  sources: readonly Source[];
  /** For the namespaced views that name none. Default: all. */
  namespaces?: readonly string[];
  /** Those of the sources that the server may answer from its own cache, as for `api.list`. */
  cached?: readonly Source[];
  /** Hears how many objects have arrived so far. */
  onProgress?: (objects: number) => void;
  /** Hears each object as it arrives, before a view has narrowed it. */
  onObject?: (object: KubeObject) => void;
}

/** The cluster as it was listed. */
export interface Snapshot {
  cache: Cache;
  /** The sources that the caller may not list, and that are therefore empty. An optional one without its CRD is not among them. */
  forbidden: Source[];
  /** Puts an object into the cache, in each view of its kind, to see what would follow from it. */
  assume: <T extends KubeObject>(kind: Kind<T>, object: T) => void;
}

export async function snapshot(
  client: Client,
  { sources, namespaces = [], cached = [], onProgress, onObject }: SnapshotOptions,
  signal: AbortSignal,
): Promise<Snapshot> {
  const onError = (error: unknown): never => {
    throw error;
  };
  const options = { client, namespaces, onError, fieldManager: '' };
  const informers = new Map(sources.map(viewOf).map((view) => [view, new Informer(view, options)]));
  let objects = 0;
  const hear = (object: KubeObject): void => {
    onObject?.(object);
    onProgress?.(++objects);
  };
  const refused = await Promise.all(
    [...informers.values()].map(async (informer) => {
      try {
        await informer.listOnce(signal, hear, cached.map(viewOf).includes(informer.view));
        return undefined;
      } catch (error) {
        if (!hasCode(error, 403)) throw error;
        return informer.view;
      }
    }),
  );
  return {
    cache: new TrackedCache(informers),
    forbidden: sources.filter((source) => refused.includes(viewOf(source))),
    assume: (kind, object) => {
      for (const informer of informers.values()) if (informer.view.of === kind) informer.put(object);
    },
  };
}
