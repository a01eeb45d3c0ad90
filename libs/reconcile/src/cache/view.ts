import { deepFreeze } from '../kinds/json.ts';
import type { Kind } from '../kinds/kind.ts';
import type { KubeObject } from '../kinds/object.ts';
import type { Selection } from '../kinds/selector.ts';

/** Which objects of a kind to cache. */
export interface ViewOptions extends Selection {
  /** Default: those of `--namespace`, or all. */
  namespaces?: readonly string[];
  /** Only the object of this name. The derived permissions name it too. */
  name?: string;
  /** The kind's CRD may come and go. While it is missing, the cache is empty and the process stays ready. */
  optional?: boolean;
}

/** A part of a kind, as it is cached. Controllers that name the same view share one watch. */
export interface View<T extends KubeObject = KubeObject> extends Readonly<ViewOptions> {
  readonly of: Kind;
  readonly metadataOnly?: boolean;
  readonly project?: (object: KubeObject) => T;
}

/** Something to watch and read: a view, or a kind, which stands for all its objects, whole. */
export type Source<T extends KubeObject = KubeObject> = Kind<T> | View<T>;

/**
 * Narrows what is cached of a kind. `project` keeps only the fields that you read, and a change to any other
 * field then wakes nobody; an object on which it throws is logged and left out.
 * `metadataOnly` spares the server from sending the rest at all.
 *
 * @example
 * const PodsHere = view(Pod, {
 *   fields: { 'spec.nodeName': 'node-a' },
 *   project: ({ metadata, status }) => ({ metadata, phase: status?.phase }),
 * });
 */
export function view(kind: Kind, options: ViewOptions & { metadataOnly: true }): View;
export function view<T extends KubeObject, Kept extends KubeObject = T>(
  kind: Kind<T>,
  options: ViewOptions & { project?: (object: T) => Kept },
): View<Kept>;
export function view(kind: Kind, options: Omit<View, 'of'>): View {
  return { ...options, of: kind };
}

const wholeViews = new WeakMap<Kind, View>();

export function viewOf<T extends KubeObject>(source: Source<T>): View<T> {
  if ('of' in source) return source;
  const whole = wholeViews.get(source) ?? { of: source };
  wholeViews.set(source, whole);
  return whole as View<T>;
}

export function selectionOf({ labels, fields, name }: View): Selection {
  return { labels, fields: name === undefined ? fields : { ...fields, 'metadata.name': name } };
}

/** The object as the view keeps it. It is frozen, since every reconcile shares it. */
export function cachedForm(view: View, object: KubeObject, fieldManager: string): KubeObject {
  // Half of a typical object is `managedFields`, and `apply` reads only its own entry.
  const { managedFields, ...metadata } = object.metadata;
  if (view.metadataOnly) return deepFreeze({ metadata });
  if (view.project) {
    const kept = view.project({ ...object, metadata });
    const { resourceVersion } = metadata;
    // Without `kind`, a projection cannot be mistaken for the whole object.
    const own = { kind: undefined, metadata: Object.assign({}, kept.metadata, { resourceVersion }) };
    // V8 would give each spread a hidden class of its own, and make a dictionary of a wide object from `assign`.
    return deepFreeze(Object.fromEntries([...Object.entries(kept), ...Object.entries(own)])) as KubeObject;
  }
  const ours = managedFields?.filter(
    (entry) => entry.manager === fieldManager && entry.operation === 'Apply',
  );
  return deepFreeze({ ...object, metadata: ours?.length ? { ...metadata, managedFields: ours } : metadata });
}
