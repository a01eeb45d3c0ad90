// Which workload is behind a pod or a template.
import { controllerOf, type Cache, type KubeObject } from '@stowage/reconcile';
import { Workloads, type Workload } from './workload.ts';

const POD = { apiVersion: 'v1', kind: 'Pod' };

/** Workloads by their UID. */
export type Owners = ReadonlyMap<string, Workload>;

/** The workload at the top of a chain of controllers. */
export interface TopLevel {
  reference: Workload['type'] & { namespace?: string; name: string; uid: string };
  replicas: number | undefined;
  /** The chain ends at a built-in workload that is gone, so there may have been more above it. */
  cutOff: boolean;
}

/** The built-in workloads that control the objects, at any remove. */
export function ownersOf(objects: readonly KubeObject[], cache: Cache): Owners {
  const owners = new Map<string, Workload>();
  const climb = (object: KubeObject): void => {
    const reference = controllerOf(object);
    if (!reference || owners.has(reference.uid)) return;
    const workloads = Object.values(Workloads).find(({ of }) => of.kind === reference.kind);
    const owner =
      workloads && cache.get(workloads, { namespace: object.metadata.namespace, name: reference.name });
    // The UID rules out a successor of the same name, and another group's kind of the same name.
    if (owner?.metadata.uid !== reference.uid) return;
    owners.set(reference.uid, owner);
    climb(owner);
  };
  objects.forEach(climb);
  return owners;
}

export function topLevelOfPod({ metadata }: KubeObject, owners: Owners): TopLevel {
  return topLevelOf({ metadata, type: POD, replicas: 1 }, owners);
}

export function topLevelOf(start: Omit<Workload, 'mounts'>, owners: Owners): TopLevel {
  const { namespace } = start.metadata;
  // Nothing keeps owner references from forming a ring.
  const seen = new Set<KubeObject>();
  let top = start;
  for (let owner = controllerOf(top); owner && !seen.has(top); owner = controllerOf(top)) {
    seen.add(top);
    const { apiVersion, kind, name, uid } = owner;
    const next = owners.get(uid);
    if (!next) {
      const cutOff = /^(apps|batch)\//.test(apiVersion);
      return { reference: { apiVersion, kind, namespace, name, uid }, replicas: undefined, cutOff };
    }
    top = next;
  }
  const { name, uid } = top.metadata;
  return { reference: { ...top.type, namespace, name, uid }, replicas: top.replicas, cutOff: false };
}
