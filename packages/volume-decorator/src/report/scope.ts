import {
  keyOf,
  matchesLabels,
  PersistentVolumeClaim,
  type KubeObject,
  type LabelSelector,
  type Ref,
} from '@stowage/reconcile';
import type { Survey } from './survey.ts';

/** Which claims a report is about, within the namespaces that were surveyed. */
export interface Scope {
  selector?: LabelSelector;
  /** Only the claims of these keys, and no volumes. */
  keys?: ReadonlySet<string>;
}

/** The claim need not exist. */
export function hasClaim({ selector, keys }: Scope, { namespaces, whole }: Survey, claim: Ref): boolean {
  const object = selector && whole(PersistentVolumeClaim).get(keyOf(claim));
  return (
    (namespaces.length === 0 || namespaces.includes(claim.namespace ?? '')) &&
    (!keys || keys.has(keyOf(claim))) &&
    (!selector || (object !== undefined && matchesLabels(object, selector)))
  );
}

export function hasVolume(
  { selector, keys }: Scope,
  { namespaces }: Survey,
  volume: KubeObject,
  from = '',
): boolean {
  return (
    !keys &&
    (namespaces.length === 0 || namespaces.includes(from)) &&
    (!selector || matchesLabels(volume, selector))
  );
}
