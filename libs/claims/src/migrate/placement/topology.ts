import { meets, someOf, type Node, type PersistentVolume, type StorageClass } from '@stowage/reconcile';

export interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

/** The nodes that meet all the requirements of any one term. `undefined` is everywhere. */
export type Reach = { matchExpressions?: Requirement[]; matchFields?: Requirement[] }[] | undefined;

export function reachOfVolume({ spec }: PersistentVolume): Reach {
  return spec?.nodeAffinity?.required?.nodeSelectorTerms;
}

/** Any node mounts it, but each its own folder: on the wrong one, an empty copy would pass for a whole one. */
export function differsByNode(volume: PersistentVolume): boolean {
  return volume.spec?.hostPath !== undefined && !reachOfVolume(volume);
}

export function reachOfClass({ allowedTopologies }: StorageClass): Reach {
  if (!allowedTopologies?.length) return undefined;
  return allowedTopologies.map(({ matchLabelExpressions = [] }) => ({
    matchExpressions: matchLabelExpressions.map((expression) => ({ ...expression, operator: 'In' })),
  }));
}

/** Whether some node is within all of them. */
export function meet(nodes: readonly Node[], ...reaches: Reach[]): boolean {
  return !reaches.some(Boolean) || nodes.some((node) => reaches.every((reach) => isWithin(node, reach)));
}

/** The nodes that are within both. */
export function both(a: Reach, b: Reach): Reach {
  if (!a || !b) return a ?? b;
  return a.flatMap((x) =>
    b.map((y) => ({
      matchExpressions: [...(x.matchExpressions ?? []), ...(y.matchExpressions ?? [])],
      matchFields: [...(x.matchFields ?? []), ...(y.matchFields ?? [])],
    })),
  );
}

export function labelled(key: string, values: string[], operator = 'In'): Reach {
  return [{ matchExpressions: [{ key, operator, values }] }];
}

export function named(node: string, operator = 'In'): Reach {
  return [{ matchFields: [{ key: 'metadata.name', operator, values: [node] }] }];
}

/** Whether this node reaches the volume, and no other does. */
export function isTiedTo(volume: PersistentVolume, node: Node, nodes: readonly Node[]): boolean {
  const reach = reachOfVolume(volume);
  return (
    !!reach && isWithin(node, reach) && nodes.every((other) => other === node || !isWithin(other, reach))
  );
}

/** Why no node reaches the volume, if that is so. */
export function whyOutOfReach(volume: PersistentVolume, nodes: readonly Node[]): string | undefined {
  const reach = reachOfVolume(volume);
  if (!reach || nodes.some((node) => isWithin(node, reach))) return undefined;
  const needs = reach.flatMap(({ matchExpressions = [], matchFields = [] }) => [
    ...matchExpressions,
    ...matchFields,
  ]);
  const words = needs.map(({ key, operator, values = [] }) =>
    [key, operator.toLowerCase(), ...values].join(' '),
  );
  return `the node of volume ${volume.metadata.name} is gone: none has ${someOf(words)}`;
}

export function isWithin({ metadata }: Node, reach: Reach): boolean {
  if (!reach) return true;
  return reach.some(
    ({ matchExpressions = [], matchFields = [] }) =>
      matchExpressions.every((requirement) => meets(metadata.labels?.[requirement.key], requirement)) &&
      matchFields.every((requirement) => meets(metadata.name, requirement)),
  );
}
