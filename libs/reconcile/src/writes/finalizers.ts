import type { Kind } from '../kinds/kind.ts';
import type { KubeObject } from '../kinds/object.ts';
import type { Api } from './api.ts';

/** Whether the object carries the finalizer. */
export function hasFinalizer(object: KubeObject, finalizer: string): boolean {
  return object.metadata.finalizers?.includes(finalizer) ?? false;
}

/** Adds a finalizer unless it is there. Others' finalizers stay as they are. */
export async function addFinalizer<T extends KubeObject>(
  api: Api,
  kind: Kind,
  object: T,
  finalizer: string,
): Promise<T> {
  if (hasFinalizer(object, finalizer)) return object;
  const finalizers = [...(object.metadata.finalizers ?? []), finalizer];
  return withMetadataOf(await api.patch(kind, object, { metadata: { finalizers } }), object);
}

/** Removes a finalizer if it is there. Others' finalizers stay as they are. */
export async function removeFinalizer<T extends KubeObject>(
  api: Api,
  kind: Kind,
  object: T,
  finalizer: string,
): Promise<T> {
  if (!hasFinalizer(object, finalizer)) return object;
  const finalizers = object.metadata.finalizers?.filter((name) => name !== finalizer);
  return withMetadataOf(await api.patch(kind, object, { metadata: { finalizers } }), object);
}

/** A projection stays a projection. */
function withMetadataOf<T extends KubeObject>(reply: KubeObject, object: T): T {
  return object.kind === undefined ? { ...object, metadata: reply.metadata } : (reply as T);
}
