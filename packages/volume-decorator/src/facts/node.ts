import { essentialsOf, Node, view, type KubeObject, type PersistentVolume } from '@stowage/reconcile';
import { isIPv6 } from 'node:net';

const PREFERRED = ['InternalIP', 'ExternalIP', 'InternalDNS', 'ExternalDNS', 'Hostname'];

/** The keys by which Kubernetes and drivers name one node. A zone is not among them, since it may be scaled to zero. */
const NODE_KEY = /\/(hostname|node|nodename)$/;

/** `key=value`: a label that names one node. */
export type NodeLabel = string;

/** Where a Node's kubelet listens, and the labels that name it. */
export interface Kubelet extends KubeObject {
  origin: string | undefined;
  labels: NodeLabel[];
}

export const Kubelets = view(Node, { project: asKubelet });

export function asKubelet(node: Node): Kubelet {
  const { addresses = [], daemonEndpoints } = node.status ?? {};
  const [host] = PREFERRED.flatMap((wanted) => addresses.filter(({ type }) => type === wanted))
    .map(({ address }) => address)
    // The API server takes any text for an address.
    .filter((address) => isIPv6(address) || /^[\w.-]+$/.test(address));
  const port = daemonEndpoints?.kubeletEndpoint?.Port || 10250;
  return {
    metadata: essentialsOf(node),
    origin: host && `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    labels: Object.entries(node.metadata.labels ?? {}).flatMap(([key, value]) =>
      NODE_KEY.test(key) ? `${key}=${value}` : [],
    ),
  };
}

export function soleNodeOf({ spec }: PersistentVolume): NodeLabel | undefined {
  const [term, ...others] = spec?.nodeAffinity?.required?.nodeSelectorTerms ?? [];
  const tie = term?.matchExpressions?.find(
    ({ key, operator, values }) => NODE_KEY.test(key) && operator === 'In' && values?.length === 1,
  );
  return tie && others.length === 0 ? `${tie.key}=${String(tie.values)}` : undefined;
}
