import {
  matchesLabels,
  ready,
  someOf,
  stalled,
  waiting,
  type DaemonSet,
  type Namespace,
  type Node,
} from '@stowage/reconcile';
import { DRIVER_NAMESPACE, type Rollout } from '../api.ts';
import type { Result } from '../findings.ts';

const CLUSTER_NAMESPACE = 'cluster.x-k8s.io/cluster-namespace';
const POD_SECURITY = 'pod-security.kubernetes.io/enforce';

/** The counts, once the DaemonSet's controller has seen its current spec. */
export function rolloutOf({ metadata, status }: DaemonSet): Rollout | undefined {
  if (!status || status.observedGeneration !== metadata.generation) return undefined;
  const { desiredNumberScheduled, updatedNumberScheduled = 0, numberAvailable = 0 } = status;
  return { desired: desiredNumberScheduled, updated: updatedNumberScheduled, available: numberAvailable };
}

/** Names the selected Nodes on which the plugin would exit at its start. */
export function unpreparedNodes(nodes: Node[], matchLabels: Record<string, string> = {}): string | undefined {
  const lacks = nodes
    .filter((node) => matchesLabels(node, { matchLabels }))
    .flatMap((node) => {
      const missing = lackOf(node);
      return missing.length > 0 ? `${node.metadata.name} (${missing.join(' and ')})` : [];
    });
  return lacks.length > 0 ? `Nodes lack what the plugin needs: ${someOf(lacks)}` : undefined;
}

function lackOf({ metadata: { annotations = {} }, spec }: Node): string[] {
  // Newer drivers take these two in place of the others.
  if (annotations['csi.kubevirt.io/infra-vm-name'] && annotations['csi.kubevirt.io/infra-vm-namespace'])
    return [];
  return [
    ...(spec?.providerID?.startsWith('kubevirt://') ? [] : ['a kubevirt:// spec.providerID']),
    ...(annotations[CLUSTER_NAMESPACE] ? [] : [`annotation ${CLUSTER_NAMESPACE}`]),
  ];
}

/** Judges by the DaemonSet's status, since other pods share its label. An unfinished rollout gets its likely cause. */
export function healthOf(
  rollout: Rollout | undefined,
  namespace: Namespace,
  unprepared: string | undefined,
): Result {
  if (rollout && rollout.updated >= rollout.desired && rollout.available >= rollout.desired) return ready();
  const level = namespace.metadata.labels?.[POD_SECURITY] ?? 'privileged';
  if (level !== 'privileged') {
    return stalled(
      'PrivilegedPodsForbidden',
      `The plugin is privileged, but namespace ${DRIVER_NAMESPACE} has the label ${POD_SECURITY}=${level}`,
    );
  }
  if (unprepared) return waiting('NodesUnprepared', unprepared);
  return waiting(
    'RollingOut',
    rollout
      ? `Of ${rollout.desired} plugin pods, ${rollout.updated} are up to date and ${rollout.available} available`
      : 'The rollout has not begun',
  );
}
