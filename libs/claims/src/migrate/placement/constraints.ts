import {
  matchesLabels,
  type LabelSelector,
  type Node,
  type PersistentVolume,
  type Pod,
} from '@stowage/reconcile';
import type { PodSpec } from '../pod-spec.ts';
import { both, labelled, named, reachOfVolume, type Reach } from './topology.ts';

type Affinity = NonNullable<NonNullable<PodSpec['affinity']>['podAffinity']>;

/** A workload's pod template, or else a pod, that will mount the new volume. */
export interface Mounter {
  /** Such as `Deployment web`. */
  name: string;
  spec: PodSpec;
  /** Those that its other claims have, or are about to have. */
  volumes: PersistentVolume[];
}

/** One thing that narrows where the new volume may be. */
export interface Constraint {
  /** Completes "no node suits ...". */
  of: string;
  reach: Reach;
}

/** `others` are the namespace's pods that do not use the claim, and so stay where they are. */
export function constraintsOf(
  { name, spec, volumes }: Mounter,
  others: readonly Pod[],
  nodes: readonly Node[],
): Constraint[] {
  const { nodeAffinity, podAffinity, podAntiAffinity } = spec.affinity ?? {};
  const own = [
    spec.nodeName ? named(spec.nodeName) : undefined,
    ...Object.entries(spec.nodeSelector ?? {}).map(([key, value]) => labelled(key, [value])),
    nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms,
    ...beside(podAffinity, 'In', others, nodes),
    ...beside(podAntiAffinity, 'NotIn', others, nodes),
  ];
  return [
    { of: name, reach: own.reduce(both) },
    ...volumes.map((volume) => ({
      of: `its other volume ${volume.metadata.name}`,
      reach: reachOfVolume(volume),
    })),
  ];
}

/** A rule about other pods, as one about the nodes that they are on now. Other namespaces' pods are not seen. */
function beside(
  affinity: Affinity | undefined,
  operator: string,
  pods: readonly Pod[],
  nodes: readonly Node[],
): Reach[] {
  return (affinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []).map((term) => {
    const { labelSelector, topologyKey, namespaces } = term;
    const values = pods
      .filter(({ metadata }) => !namespaces?.length || namespaces.includes(metadata.namespace ?? ''))
      .filter((pod) => labelSelector && matchesLabels(pod, labelSelector as LabelSelector))
      .map(({ spec }) => nodes.find(({ metadata }) => metadata.name === spec?.nodeName))
      .flatMap((node) => node?.metadata.labels?.[topologyKey] ?? []);
    return values.length > 0 ? labelled(topologyKey, [...new Set(values)], operator) : undefined;
  });
}
