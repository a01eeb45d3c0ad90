import { sizeText } from '@stowage/kubelet-stats';
import { quoted } from '@stowage/reconcile';
import type { Finding } from '../api.ts';
import { some } from '../decisions/text.ts';
import { activePods, nodesOf } from '../decisions/users.ts';
import { finding, kubectl, type Evidence } from './finding.ts';

/** A large disk takes longer to grow than to attach. */
const RESIZE_MS = 15 * 60_000;

export function resizeUnfinished(evidence: Evidence): Finding | undefined {
  const { claim, isPast } = evidence;
  if (!claim.resize) return undefined;
  const { party, since, error } = claim.resize;
  const nodes = nodesOf(activePods(evidence));
  const who =
    party === 'node'
      ? `the kubelet${nodes.length > 0 ? ` of ${some('node', nodes)}` : ''}`
      : resizerOf(evidence);
  const growth = `The expansion to ${sizeText(claim.requestedBytes ?? 0)}`;

  if (error !== undefined) {
    const step =
      party === 'node'
        ? "The disk has grown, so the request cannot come down. Mend the cause on that node, or in the driver's node plugin."
        : 'Mend the cause in the storage, or lower spec.resources.requests.storage to a size that it can give.';
    return finding(
      'warning',
      'ResizeFailed',
      `${growth} failed in ${who}${error && `, with ${quoted(error)}`}.`,
      step,
    );
  }
  if (party === 'node' && nodes.length === 0)
    return finding(
      'info',
      'ResizePending',
      `${growth} lacks only the file system.`,
      'That grows when a pod next mounts the claim.',
    );
  if (party === undefined) {
    return finding('info', 'ResizePending', `${growth} has yet to be taken up by ${who}.`, {
      text: 'That takes seconds, so if this stays, check that the driver runs one.',
      command: kubectl('describe pvc', claim.metadata),
    });
  }
  if (since === undefined || !isPast(since, RESIZE_MS)) return undefined;
  const text =
    party === 'node'
      ? 'Some drivers grow a file system only when it is mounted anew, so restart its pods.'
      : "Some drivers grow only a volume that no pod uses. See the claim's Events, and the resizer's log.";
  const command = kubectl('describe pvc', claim.metadata);
  return finding('warning', 'ResizeStalled', `${growth} has waited for ${who} since ${since}.`, {
    text,
    command,
  });
}

export function modifyFailed(evidence: Evidence): Finding | undefined {
  const { modifyError } = evidence.claim;
  if (modifyError === undefined) return undefined;
  const cause = `The change of VolumeAttributesClass failed in ${resizerOf(evidence)}, with ${quoted(modifyError)}.`;
  const step =
    'Set spec.volumeAttributesClassName to its former value, or to a class that the storage takes.';
  return finding('warning', 'ModifyFailed', cause, step);
}

function resizerOf({ volume }: Evidence): string {
  return volume?.driver ? `the resizer of driver ${volume.driver}` : "the driver's resizer";
}
