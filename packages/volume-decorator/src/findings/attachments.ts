import { quoted } from '@stowage/reconcile';
import type { Finding } from '../api.ts';
import { short, some } from '../decisions/text.ts';
import { finding, kubectl, PATIENCE_MS, type Evidence } from './finding.ts';

export function attachFailed({ attachments, idleAttachments, volume }: Evidence): Finding | undefined {
  const failed = attachments.find(
    ({ node, attachError }) =>
      attachError !== undefined && idleAttachments.every((idle) => idle.node !== node),
  );
  if (!failed) return undefined;
  const cause = `Driver ${volume?.driver ?? 'of the volume'} failed to attach it to node ${failed.node}: ${quoted(failed.attachError ?? '')}.`;
  return finding('warning', 'AttachFailed', cause, {
    text: "Mend that in the storage, or see the log of the driver's attacher. Kubernetes keeps trying.",
    command: kubectl('describe volumeattachment', failed.metadata),
  });
}

export function mountFailed({ mountErrors, isPast }: Evidence): Finding | undefined {
  const failed = mountErrors.find(({ pod }) => isPast(pod.metadata.creationTimestamp, PATIENCE_MS));
  if (!failed) return undefined;
  const { pod, message } = failed;
  const cause = `The kubelet of node ${short(pod.nodeName ?? '')} failed to mount the volume for pod ${pod.metadata.name}: ${quoted(message)}.`;
  return finding('warning', 'MountFailed', cause, {
    text: "Mend that on the node, or see the log of the driver's node plugin. The kubelet keeps trying.",
    command: kubectl('describe pod', pod.metadata),
  });
}

export function staleAttachment({ attachments, idleAttachments, isPast }: Evidence): Finding | undefined {
  const idleSince = new Map(idleAttachments.map(({ node, since }) => [node, since]));
  const stale = attachments.filter(({ node, detachError }) => {
    const since = idleSince.get(node);
    return since !== undefined && (detachError !== undefined || isPast(since, PATIENCE_MS));
  });
  if (stale.length === 0) return undefined;
  const names = stale.map(({ node, metadata }) => `${node} (VolumeAttachment ${metadata.name})`);
  const error = stale.find(({ detachError }) => detachError !== undefined)?.detachError;
  const cause =
    `The volume is still attached to ${some('node', names)}, where no pod uses it.` +
    (error === undefined ? '' : ` The driver's attacher failed with ${quoted(error)}.`);
  const step =
    "Check the node and the driver's attacher. If the node is powered off, taint it node.kubernetes.io/out-of-service.";
  return finding('warning', 'StaleAttachment', cause, step);
}
