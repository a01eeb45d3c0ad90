import { keyOf, Pod, type Api, type Kind, type KubeObject, type Patch, type Ref } from '@stowage/reconcile';
import { eventually } from './eventually.ts';

/** Each outlasts conflicts with controllers. */
export interface Actions {
  /** Waits until the object exists. */
  existing: <T extends KubeObject>(kind: Kind<T>, ref: Ref) => Promise<T>;
  /** Patches whatever version is current. */
  edit: <T extends KubeObject>(kind: Kind<T>, ref: Ref, patch: Patch<T>) => Promise<T>;
  /** Deletes the object if it exists. A pod gets no grace, since no kubelet would confirm its end. */
  remove: (kind: Kind, ref: Ref) => Promise<void>;
  /** Waits until the object does not exist. */
  gone: (kind: Kind, ref: Ref) => Promise<void>;
}

/** What a test does to objects. In an exploration, pass the stage's `until`. */
export function actionsOn(api: Api, until: <T>(check: () => Promise<T>) => Promise<T> = eventually): Actions {
  const read = async <T extends KubeObject>(kind: Kind<T>, ref: Ref): Promise<T> => {
    const object = await api.get(kind, ref);
    if (!object) throw new Error(`${kind.kind} ${keyOf(ref)} does not exist`);
    return object;
  };
  return {
    existing: (kind, ref) => until(() => read(kind, ref)),
    edit: (kind, ref, patch) => until(async () => api.patch(kind, await read(kind, ref), patch)),
    remove: (kind, ref) =>
      until(async () => {
        const object = await api.get(kind, ref);
        if (object) await api.delete(kind, object, kind === Pod ? { gracePeriodSeconds: 0 } : {});
      }),
    gone: (kind, ref) =>
      until(async () => {
        const object = await api.get(kind, ref);
        if (object) throw new Error(`${kind.kind} ${keyOf(ref)} still exists: ${JSON.stringify(object)}`);
      }),
  };
}
