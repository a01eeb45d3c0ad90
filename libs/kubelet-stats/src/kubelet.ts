import { essentialsOf, Node, view, type KubeObject } from '@stowage/reconcile';
import { isIPv6 } from 'node:net';

const PREFERRED = ['InternalIP', 'ExternalIP', 'InternalDNS', 'ExternalDNS', 'Hostname'];

/** Where a Node's kubelet listens. */
export interface Kubelet extends KubeObject {
  origin: string | undefined;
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
  };
}
