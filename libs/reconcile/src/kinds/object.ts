/** Names one object. An object's `metadata` is a `Ref`. */
export interface Ref {
  name: string;
  namespace?: string;
}

/** An entry of `metadata.ownerReferences`. */
export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface ManagedFields {
  manager?: string;
  operation?: string;
  subresource?: string;
  fieldsV1?: unknown;
}

interface WritableMeta extends Ref {
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
}

/** The metadata of an object that the API server has stored. */
export interface ObjectMeta extends WritableMeta {
  uid: string;
  resourceVersion: string;
  creationTimestamp: string;
  generation?: number;
  generateName?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  managedFields?: ManagedFields[];
}

/** Any stored object, as plain JSON. `apiVersion` and `kind` are absent from a projection. */
export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: ObjectMeta;
}

/** An object as its author writes it. It always has a name, so that a repeated write makes no twin. */
export type Manifest<T extends KubeObject> = Omit<T, keyof KubeObject | 'status'> & {
  metadata: WritableMeta;
};

/** `namespace/name`, or `name` for a cluster-scoped object. */
export function keyOf({ namespace, name }: Ref): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** The inverse of {@link keyOf}. */
export function refOf(key: string): Ref {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

/** Whether the object has been deleted and only waits for finalizers or a grace period. */
export function isTerminating(object: KubeObject): boolean {
  return object.metadata.deletionTimestamp !== undefined;
}

/** The owner reference that is marked as the object's controller. */
export function controllerOf(object: KubeObject): OwnerReference | undefined {
  return object.metadata.ownerReferences?.find((owner) => owner.controller);
}

/** The metadata for a view's `project`: without labels, annotations and finalizers, which are large or change often. */
export function essentialsOf({ metadata }: KubeObject): ObjectMeta {
  const { name, namespace, uid, resourceVersion, creationTimestamp, deletionTimestamp, ownerReferences } =
    metadata;
  return { name, namespace, uid, resourceVersion, creationTimestamp, deletionTimestamp, ownerReferences };
}

/** A time as `metav1.Time` stores it: whole seconds, in UTC. */
export function timestamp(date = new Date()): string {
  return `${date.toISOString().slice(0, 19)}Z`;
}

/** A time as `metav1.MicroTime` demands it: exactly six decimals. */
export function microTimestamp(date = new Date()): string {
  return date.toISOString().replace('Z', '000Z');
}
