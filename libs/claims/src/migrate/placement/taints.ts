import type { Node, PersistentVolume } from '@stowage/reconcile';
import type { Toleration } from '../pod-spec.ts';
import { isWithin, reachOfVolume } from './topology.ts';

export const CORDONED = 'node.kubernetes.io/unschedulable';

/** The taints that Kubernetes, cloud providers and the common autoscalers set by themselves. */
const UNFIT = /^(node\.(cloudprovider\.)?kubernetes\.io\/|karpenter\.sh\/|ToBeDeletedByClusterAutoscaler$)/;

/**
 * The keys of the taints that a pod tolerates to reach the old volume: those of the only node that does, and a cordon
 * around all that do. If it has a choice, it keeps off nodes that are set aside, and always off an ailing one.
 */
export function taintsAround(volume: PersistentVolume, nodes: readonly Node[]): string[] {
  const around = nodes.filter((node) => isWithin(node, reachOfVolume(volume)));
  const taints = around.length === 1 ? (around[0]?.spec?.taints ?? []) : [];
  const isCordoned = around.length > 0 && around.every(({ spec }) => spec?.unschedulable);
  return [
    ...taints.map(({ key }) => key).filter((key) => !UNFIT.test(key)),
    ...(isCordoned ? [CORDONED] : []),
  ];
}

export function tolerating(keys: readonly string[]): Toleration[] {
  return keys.map((key) => ({ key, operator: 'Exists' }));
}

export function takesPod({ spec }: Node, tolerations: readonly Toleration[]): boolean {
  const cordon = spec?.unschedulable ? [{ key: CORDONED, effect: 'NoSchedule', value: undefined }] : [];
  return [...(spec?.taints ?? []), ...cordon].every(
    (taint) =>
      taint.effect === 'PreferNoSchedule' ||
      tolerations.some(
        ({ key, operator, value = '', effect }) =>
          (!key || key === taint.key) &&
          (!effect || effect === taint.effect) &&
          (operator === 'Exists' || value === (taint.value ?? '')),
      ),
  );
}
