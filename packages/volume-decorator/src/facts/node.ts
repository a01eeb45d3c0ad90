import { asKubelet } from '@stowage/kubelet-stats';
import { Node, view, type KubeObject, type PersistentVolume } from '@stowage/reconcile';

/** The keys by which Kubernetes and drivers name one node. A zone is not among them, since it may be scaled to zero. */
const NODE_KEY = /\/(hostname|node|nodeid|nodename)$|^metadata\.name$/;

/** `key=value`: a label that names one node. */
export type NodeLabel = string;

/** What the decisions read of a Node. */
export interface NodeState extends KubeObject {
  labels: NodeLabel[];
  isDown: boolean;
  isCordoned: boolean;
}

/** The same, with where its kubelet listens. */
export const Kubelets = view(Node, {
  project: (node) => ({
    ...asKubelet(node),
    labels: nameLabelsOf(node),
    isDown:
      node.status?.conditions?.some(({ type, status }) => type === 'Ready' && status !== 'True') ?? false,
    isCordoned: node.spec?.unschedulable ?? false,
  }),
});

function nameLabelsOf({ metadata }: Node): NodeLabel[] {
  return Object.entries({ ...metadata.labels, 'metadata.name': metadata.name }).flatMap(([key, value]) =>
    NODE_KEY.test(key) ? `${key}=${value}` : [],
  );
}

export function soleNodeOf({ spec }: PersistentVolume): NodeLabel | undefined {
  const [term, ...others] = spec?.nodeAffinity?.required?.nodeSelectorTerms ?? [];
  const tie = [...(term?.matchExpressions ?? []), ...(term?.matchFields ?? [])].find(
    ({ key, operator, values }) => NODE_KEY.test(key) && operator === 'In' && values?.length === 1,
  );
  return tie && others.length === 0 ? `${tie.key}=${String(tie.values)}` : undefined;
}
