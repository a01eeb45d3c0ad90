import type { KubeObject } from '../kinds/object.ts';
import { viewOf, type Source, type View } from './view.ts';

/** Files a view's objects under values that are computed from each. */
export interface Index<T extends KubeObject = KubeObject> {
  readonly view: View<T>;
  valuesOf(object: T): readonly string[];
}

/**
 * Defines an index for `cache.find`. The function must be pure, and gives the object's values: none, one or many.
 *
 * @example
 * const podsByNode = indexBy(Pod, (pod) => pod.spec?.nodeName);
 */
export function indexBy<T extends KubeObject>(
  source: Source<T>,
  values: (object: T) => string | readonly string[] | undefined,
): Index<T> {
  return { view: viewOf(source), valuesOf: (object) => [values(object) ?? []].flat() };
}
