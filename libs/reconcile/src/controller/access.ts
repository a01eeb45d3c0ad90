import { definitionOf } from '../cache/informer.ts';
import type { View } from '../cache/view.ts';
import type { Verb } from '../client/call.ts';
import type { Kind } from '../kinds/kind.ts';

/** A permission that a controller needs. */
export interface Access {
  kind: Kind;
  verbs: readonly Verb[];
  subresource?: string;
  /** Only the object of this name. `api.create` cannot be limited so; `api.apply` can. */
  name?: string;
  /** Default: those of `--namespace`, or all. */
  namespaces?: readonly string[];
}

/**
 * Declares access beyond what follows from the kinds that a controller serves, owns and watches.
 *
 * @example
 * access: [can(PersistentVolume, ['patch']), can(Backup, ['patch'], { subresource: 'status' })]
 */
export function can(kind: Kind, verbs: readonly Verb[], limits?: Omit<Access, 'kind' | 'verbs'>): Access {
  return { ...limits, kind, verbs };
}

export function accessWithin(
  { of, name, namespaces }: View,
  verbs: readonly Verb[],
  subresource?: string,
): Access {
  return can(of, verbs, { name, namespaces, subresource });
}

export function accessToWatch(view: View): Access[] {
  const definition = view.optional ? [accessWithin(definitionOf(view), ['list', 'watch'])] : [];
  return [accessWithin(view, ['get', 'list', 'watch']), ...definition];
}
