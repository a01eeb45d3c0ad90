import { meets, someOf, type Node, type PersistentVolume, type StorageClass } from '@stowage/reconcile';

/** Annotation on a node: a JSON object with a key for each of its CSI drivers. */
const NODE_DRIVERS = 'csi.volume.kubernetes.io/nodeid';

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

/** The node that the scheduler would have to choose, had the copying pod its claim. `salt` spreads moves over them. */
export function nodeToProvisionFor(
  volume: PersistentVolume,
  storageClass: StorageClass,
  nodes: readonly Node[],
  salt: string,
): string | undefined {
  const tolerated = taintsAround(volume, nodes);
  const open = nodes.filter(
    (node) =>
      takesPod(node, tolerated) &&
      node.metadata.labels?.['kubernetes.io/os'] !== 'windows' &&
      [reachOfVolume(volume), reachOfClass(storageClass)].every((reach) => isWithin(node, reach)),
  );
  const drivers = [storageClass.provisioner, volume.spec?.csi?.driver].flatMap((driver) => driver ?? []);
  const driversOn = ({ metadata }: Node): number =>
    drivers.filter((driver) => metadata.annotations?.[NODE_DRIVERS]?.includes(JSON.stringify(driver))).length;
  const most = Math.max(...open.map(driversOn));
  const best = open.filter((node) => driversOn(node) === most);
  return best[Number.parseInt(salt.slice(0, 8), 16) % best.length]?.metadata.name;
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

function isWithin({ metadata }: Node, reach: Reach): boolean {
  if (!reach) return true;
  return reach.some(
    ({ matchExpressions = [], matchFields = [] }) =>
      matchExpressions.every((requirement) => meets(metadata.labels?.[requirement.key], requirement)) &&
      matchFields.every((requirement) => meets(metadata.name, requirement)),
  );
}
