import type { Node, PersistentVolume, StorageClass } from '@stowage/reconcile';

interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

/** The nodes that meet all the requirements of any one term. `undefined` is everywhere. */
type Reach = { matchExpressions?: Requirement[]; matchFields?: Requirement[] }[] | undefined;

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

/** Whether one pod could mount both volumes. */
export function meet(nodes: readonly Node[], a: Reach, b: Reach): boolean {
  return (!a && !b) || nodes.some((node) => isWithin(node, a) && isWithin(node, b));
}

/** The taints that Kubernetes, cloud providers and the common autoscalers set by themselves. */
const UNFIT = /^(node\.(cloudprovider\.)?kubernetes\.io\/|karpenter\.sh\/|ToBeDeletedByClusterAutoscaler$)/;

/**
 * The keys of the taints that the copying pod tolerates: those of the only node that reaches the volume. If it has a
 * choice, it must draw no volume to a node that is set aside. A node that is ailing or leaving is never tolerated.
 */
export function taintsAround(volume: PersistentVolume, nodes: readonly Node[]): string[] {
  const [home, ...others] = nodes.filter((node) => isWithin(node, reachOfVolume(volume)));
  const taints = others.length === 0 ? (home?.spec?.taints ?? []) : [];
  return taints.map(({ key }) => key).filter((key) => !UNFIT.test(key));
}

export function takesPod({ spec }: Node, tolerated: readonly string[] = []): boolean {
  const bars = ({ key, effect }: { key: string; effect: string }): boolean =>
    effect !== 'PreferNoSchedule' && !tolerated.includes(key);
  return !spec?.unschedulable && !spec?.taints?.some(bars);
}

function isWithin({ metadata }: Node, reach: Reach): boolean {
  if (!reach) return true;
  return reach.some(
    ({ matchExpressions = [], matchFields = [] }) =>
      matchExpressions.every((requirement) => meets(metadata.labels?.[requirement.key], requirement)) &&
      matchFields.every((requirement) => meets(metadata.name, requirement)),
  );
}

function meets(value: string | undefined, { operator, values = [] }: Requirement): boolean {
  const listed = value !== undefined && values.includes(value);
  const verdicts: Record<string, boolean> = {
    In: listed,
    NotIn: !listed,
    Exists: value !== undefined,
    DoesNotExist: value === undefined,
    Gt: Number(value) > Number(values[0]),
    Lt: Number(value) < Number(values[0]),
  };
  return verdicts[operator] ?? false;
}
