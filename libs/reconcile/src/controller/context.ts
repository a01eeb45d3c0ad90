import type { Index } from '../cache/index-by.ts';
import type { Source } from '../cache/view.ts';
import type { Kind } from '../kinds/kind.ts';
import type { KubeObject, Ref } from '../kinds/object.ts';
import type { Api, StatusOf } from '../writes/api.ts';
import type { Notice } from '../writes/events.ts';
import type { Log } from './log.ts';
import type { Outcome } from './outcome.ts';

/**
 * The watched objects: local, synchronous and frozen. It holds this process's own writes at once, and may lag
 * behind other parties', so confirm with `api.get` before you destroy anything.
 *
 * Reading subscribes. When the answer to any read of a reconcile changes, the key runs again.
 *
 * An object that fails its schema is not hidden, since it would look deleted: check with `kind.is`.
 */
export interface Cache {
  get<T extends KubeObject>(source: Source<T>, ref: Ref): T | undefined;
  /** The objects that an index files under a value, in the order of their keys. */
  find<T extends KubeObject>(index: Index<T>, value: string): T[];
  /** All objects, in the order of their keys. Any change among them wakes the key, so prefer `find`. */
  list<T extends KubeObject>(source: Source<T>): T[];
  /** `false` while an optional kind's CRD is missing. */
  isServed(source: Source): boolean;
}

/** What a reconciler works with, for one reconcile. */
export interface Context {
  cache: Cache;
  api: Api;
  log: Log;
  /** Aborts at the reconcile's deadline, and when the process must stop. `api` obeys it by itself. */
  signal: AbortSignal;
  /** Under `--dry-run`. `api` then writes nothing by itself, but any other effect is yours to leave out. */
  dryRun: boolean;
  /** Records an Event. The same one is recorded once per generation of the object, or per version if it has none. */
  event: (kind: Kind, object: KubeObject, notice: Notice) => void;
  /**
   * Writes an outcome into an object's status, as `Ready`, `Reconciling`, `Stalled` and `observedGeneration`, or
   * records an Event where the kind has no room for these. An object controller does so for its own object.
   */
  report: <T extends KubeObject>(
    kind: Kind<T>,
    object: NoInfer<T>,
    outcome: Outcome<Partial<StatusOf<T>>>,
  ) => Promise<T>;
}
