import { TerminalError, type Node, type PersistentVolume, type StorageClass } from '@stowage/reconcile';

type NodeAffinity = NonNullable<PersistentVolume['spec']>['nodeAffinity'];
type Labels = Record<string, string | undefined>;

const KEYS = { node: 'kubernetes.io/hostname', zone: 'topology.kubernetes.io/zone' };

/** Ties a volume to the selected node or its zone, or else to the first that the class allows. */
export function nodeAffinityFor(
  topology: keyof typeof KEYS,
  { metadata, allowedTopologies = [] }: StorageClass,
  nodes: readonly Node[],
  selectedNode: string | undefined,
): NodeAffinity {
  const key = KEYS[topology];
  const terms = allowedTopologies.map((term) => term.matchLabelExpressions ?? []);
  const isAllowed = (labels: Labels): boolean =>
    terms.length === 0 ||
    terms.some((term) => term.every(({ key, values }) => values.includes(labels[key] ?? '')));

  const value = nodes
    .filter((node) => selectedNode === undefined || node.metadata.name === selectedNode)
    .map((node): Labels => ({ [KEYS.node]: node.metadata.name, ...node.metadata.labels }))
    .find((labels) => labels[key] && isAllowed(labels))?.[key];
  if (!value) {
    const which = selectedNode === undefined ? 'no Node' : `no Node ${selectedNode}`;
    throw new TerminalError(
      'ProvisioningFailed',
      `There is ${which} that has the label ${key} and that StorageClass ${metadata.name} allows`,
    );
  }
  return {
    required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values: [value] }] }] },
  };
}
