import type { KubeObject, ObjectMeta } from '@stowage/reconcile';

/** Without labels and annotations, which are large and change often. */
export function essentialsOf({ metadata }: KubeObject): ObjectMeta {
  const { name, namespace, uid, resourceVersion, creationTimestamp, deletionTimestamp, ownerReferences } =
    metadata;
  return { name, namespace, uid, resourceVersion, creationTimestamp, deletionTimestamp, ownerReferences };
}
