import {
  isLarger,
  namesOf,
  sizeOf,
  volumeSpecOf,
  type ClaimSpec,
  type ClaimUser,
  type Journal,
  type Move,
} from '@stowage/claims';
import { sizeText } from '@stowage/kubelet-stats';
import { claimantOf, durationText, keyOf, type PersistentVolumeClaim } from '@stowage/reconcile';
import type { BytesInUse } from './bytes-in-use.ts';
import { presentSize } from './target.ts';

/** What a plan tells beyond the move itself. */
interface Findings {
  claim: PersistentVolumeClaim;
  pods: readonly ClaimUser[];
  used: BytesInUse;
  /** Whether a provisioner makes the new volume. */
  provisioned: boolean;
}

/** The plan, as lines. */
export function describe({ volume, journal }: Move, { claim, pods, used, provisioned }: Findings): string[] {
  const { copier } = journal;
  const claimant = claimantOf(claim);
  const shrinks = isLarger(presentSize(claim), sizeOf(volumeSpecOf(journal)));
  const risk = shrinks ? ' If the files do not fit, the move goes back, after the downtime of a copy.' : '';
  return [
    `Plan for claim ${keyOf(claim.metadata)}:`,
    `  From:    volume ${volume.metadata.name}, ${presentSize(claim)} of ${classesOf(journal.claim.spec)}. It is retained afterwards.`,
    `  In use:  ${'bytes' in used ? `${sizeText(used.bytes)}.` : `unknown, since ${used.unknown}.${risk}`}`,
    `  To:      ${provisioned ? 'a new' : 'an available'} volume, ${aimOf(journal)}.`,
    `  Reclaim: ${policyOf(journal, provisioned)}.`,
    `  Copy:    a Job in namespace ${copier.namespace}, with the image ${copier.image}, for at most ${durationText(copier.deadlineSeconds)}.`,
    '  Pods:    none can mount the claim until the move ends.',
    ...(pods.length > 0 ? [`           It begins once you have stopped these: ${namesOf(pods)}.`] : []),
    ...(claimant ? [`  Note:    the claim belongs to ${claimant}, which may undo the move.`] : []),
  ];
}

/** `10Gi of class fast`. */
export function aimOf(journal: Journal): string {
  return `${sizeOf(volumeSpecOf(journal))} of ${classesOf(journal.target.spec)}`;
}

export function classesOf({ storageClassName, volumeAttributesClassName: attributes }: ClaimSpec): string {
  return `${storageClassName ? `class ${storageClassName}` : 'no class'}${attributes ? ` with the attributes ${attributes}` : ''}`;
}

function policyOf({ reclaimPolicy, target }: Journal, provisioned: boolean): string {
  if (reclaimPolicy === 'Retain') return 'Retain, as for the old volume';
  return provisioned ? `${target.reclaimPolicy}, as the class says` : 'as that volume says';
}
