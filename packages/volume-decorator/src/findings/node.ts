import { quoted } from '@stowage/reconcile';
import type { Finding } from '../api.ts';
import { finding, kubectl, type Evidence } from './finding.ts';

/** For a volume that only one node can reach. */
export function nodeUnavailable({
  claim,
  volume,
  node,
  storageClass,
  isMoving,
}: Evidence): Finding | undefined {
  if (node === 'gone') {
    const cause = `Only the node with the label ${quoted(volume?.node ?? '')} can reach the volume, and there is none, so no pod can start.`;
    return finding(
      'critical',
      'NodeGone',
      cause,
      'Bring the node back, or restore the data into a new claim.',
    );
  }
  if (!node) return undefined;
  const cause = `Only node ${node.metadata.name} can reach the volume`;
  if (node.isDown) {
    return finding('critical', 'NodeNotReady', `${cause}, and it is not ready, so no pod can start.`, {
      text: 'Bring it back, and do not delete it: the data is on it.',
      command: kubectl('describe node', node.metadata),
    });
  }
  if (!node.isCordoned || isMoving) return undefined;
  const text = 'Uncordon it, or move the data before the node goes.';
  const from = ['--all', '--from-node', node.metadata.name, '-n', claim.metadata.namespace ?? '', '--evict'];
  const step = storageClass?.provisioner
    ? { text, command: ['kubectl', 'stowage', 'migrate', ...from] }
    : text;
  return finding('warning', 'NodeCordoned', `${cause}, and it is cordoned, so no new pod can start.`, step);
}
