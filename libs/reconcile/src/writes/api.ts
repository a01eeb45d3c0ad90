import type { WatchEvent } from '../client/client.ts';
import type { ReadOptions } from '../client/read.ts';
import type { Kind } from '../kinds/kind.ts';
import type { KubeObject, Manifest, Ref } from '../kinds/object.ts';
import type { Selection } from '../kinds/selector.ts';

/** A JSON merge patch: objects merge, lists are replaced whole, and `null` removes a field. */
export type Patch<T> = T extends readonly unknown[]
  ? T
  : T extends object
    ? { [K in keyof T]?: Patch<T[K]> | null }
    : T;

/** The type of a kind's `status`. */
export type StatusOf<T> = T extends { status?: infer Status } ? NonNullable<Status> : never;

/** Narrows `api.list` and `api.watch`. */
export interface ListOptions extends Selection {
  /** Default: all. */
  namespace?: string;
}

/** Options of `api.apply`. */
export interface ApplyOptions<T> {
  /**
   * Delete and re-create the object when the change is immutable. The server checks the replacement first,
   * which needs `create` and `delete`. A function is awaited just before the deletion.
   */
  replace?: boolean | ((current: T) => Promise<void>);
}

/** Options of `api.delete`. */
export interface DeleteOptions {
  gracePeriodSeconds?: number;
  /** What becomes of the dependents. Default: they go in the background. */
  propagationPolicy?: 'Orphan';
}

/**
 * The API server. Every method asks it, unlike the cache.
 *
 * One rule guards all writes: each is conditional on the version of the object that was read. If the object has
 * since changed, vanished or been replaced by a namesake, the write throws a {@link ConflictError} and has no
 * effect. Each write returns the new version, on which to base the next.
 */
export interface Api {
  /** `undefined` if the object does not exist. Any other failure throws, a missing CRD included. */
  get<T extends KubeObject>(kind: Kind<T>, ref: Ref): Promise<T | undefined>;

  /** With `cached`, the server answers from its own cache and in one piece. That is faster, and may be a moment behind. */
  list<T extends KubeObject>(kind: Kind<T>, options?: ListOptions & { cached?: boolean }): Promise<T[]>;

  /** Every change after a resource version, without gaps, until the signal aborts. Controllers use the cache. */
  watch<T extends KubeObject>(
    kind: Kind<T>,
    options: ListOptions & { resourceVersion: string; signal: AbortSignal },
  ): AsyncIterable<WatchEvent<T>>;

  /**
   * The JSON at a path that is no object, such as `/api/v1/nodes/a/proxy/stats/summary`. Escape its segments.
   * A failure to connect keeps Node's error as its `cause`.
   */
  read(path: string, options?: ReadOptions): Promise<unknown>;

  /** A {@link ConflictError} if the name is taken. */
  create<T extends KubeObject>(kind: Kind<T>, manifest: Manifest<NoInfer<T>>): Promise<T>;

  /**
   * Server-side apply: the fields of the manifest become ours, and those that we applied before and now omit are
   * removed. Writes nothing if nothing would change. It claims no ownership of the object: see `children.apply`.
   */
  apply<T extends KubeObject>(
    kind: Kind<T>,
    manifest: Manifest<NoInfer<T>>,
    options?: ApplyOptions<T>,
  ): Promise<T>;

  /** Writes nothing if a whole object already agrees with the patch. */
  patch<T extends KubeObject>(kind: Kind<T>, object: KubeObject, patch: Patch<NoInfer<T>>): Promise<T>;

  /**
   * Replaces the given fields of `status`, and leaves the others. `undefined` removes a field.
   * Writes nothing if they are already so.
   */
  setStatus<T extends KubeObject>(
    kind: Kind<T>,
    object: NoInfer<T>,
    status: Partial<StatusOf<T>>,
  ): Promise<T>;

  /** An object that is already gone or terminating is no error. */
  delete(kind: Kind, object: KubeObject, options?: DeleteOptions): Promise<void>;

  /**
   * Deletes a pod through the Eviction API, whatever its version. It throws an {@link ApiError} with the code 429 if a
   * disruption budget forbids that. A pod that is already gone is no error.
   */
  evict(pod: KubeObject, options?: { gracePeriodSeconds?: number }): Promise<void>;

  /** The same API, whose writes the server checks and answers, but does not store. */
  readonly dryRun: Api;
}
