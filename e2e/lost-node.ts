import { Node } from '@stowage/reconcile';
import { eventually, execute } from '@stowage/testing';
import { NODES } from '../tools/src/cluster/node/nodes.ts';
import { api, kubectl } from './support.ts';

/** Cuts a node of the private cluster off its network. Resolves to a function that brings it back. */
export async function loseNode(name: string) {
  const { address, podNetwork } = NODES.find((node) => node.name === name)!;
  const ip = (command: string) => execute('ip', command.split(' '));
  const mark = (status: string, reason: string) => {
    const patch = JSON.stringify({ status: { conditions: [{ type: 'Ready', status, reason }] } });
    return kubectl('patch', 'node', name, '--subresource=status', '-p', patch);
  };
  await ip(`link set ${name} down`);
  // As Kubernetes would, after most of a minute.
  await mark('Unknown', 'NodeStatusUnknown');
  return async () => {
    await ip(`link set ${name} up`);
    await ip(`route replace ${podNetwork} via ${address}`);
    await kubectl('wait', '--for=condition=Ready', `node/${name}`, '--timeout=3m');
    // Its taints go a moment later.
    await eventually(async () => (await api.get(Node, { name }))!.spec!.taints === undefined);
  };
}
