import {
  asClaimUser,
  isLarger,
  isLive,
  refTo,
  namesOf,
  presentSize,
  sizeOf,
  volumeSpecOf,
  type Journal,
  type PlannedMove,
} from '@stowage/claims';
import { sizeText } from '@stowage/kubelet-stats';
import { claimantOf, durationText, keyOf, type PersistentVolumeClaim } from '@stowage/reconcile';
import { classesOf, placeOf } from '../wording.ts';
import type { BytesInUse } from '../moves/bytes-in-use.ts';

/** What a plan tells beyond the move itself. */
interface Findings {
  claim: PersistentVolumeClaim;
  used: BytesInUse;
  evicts: boolean;
}

/** The plan, as lines. */
export function describe(move: PlannedMove, { claim, used, evicts }: Findings): string[] {
  const { volume, journal, provisioned } = move;
  const claimant = claimantOf(claim);
  const shrinks = isLarger(presentSize(claim), sizeOf(volumeSpecOf(journal)));
  const cost = isLive(journal) ? 'before the lock' : 'after the downtime of a copy';
  const risk = shrinks ? ` If the files do not fit, the move goes back, ${cost}.` : '';
  return [
    `Plan for claim ${keyOf(claim.metadata)}:`,
    `  From:    volume ${volume.metadata.name}, ${presentSize(claim)} of ${classesOf(journal.claim.spec)}. It is retained afterwards.`,
    `  In use:  ${'bytes' in used ? `${sizeText(used.bytes)}.` : `unknown, since ${used.unknown}.${risk}`}`,
    `  To:      ${provisioned ? 'a new' : 'an available'} volume, ${aimOf(journal)}.`,
    `  Reclaim: ${policyOf(journal, provisioned)}.`,
    `  Copy:    ${copierOf(journal)}.`,
    `  Mode:    ${isLive(journal) ? 'live: the claim can be used until the copy is ready' : `offline, since ${String(move.whyOffline)}. No pod can mount the claim during the copy`}.`,
    ...podsOf(move, evicts).map((line) => `  Pods:    ${line}.`),
    ...(claimant ? [`  Note:    the claim belongs to ${claimant}, which may undo the move.`] : []),
  ];
}

function copierOf(journal: Journal): string {
  const { pods, image, deadlineSeconds } = journal.copier;
  const rate = pods?.bytesPerSecond ? ` at up to ${sizeText(pods.bytesPerSecond)}/s` : '';
  const who = `${pods ? 'two pods' : 'a Job'} in namespace ${refTo('job', journal).namespace}`;
  return `${who}, with the image ${image}, for at most ${durationText(deadlineSeconds)}${rate}`;
}

function podsOf({ journal, users }: PlannedMove, evicts: boolean): string[] {
  if (users.length === 0) return [];
  const names = namesOf(users.map(asClaimUser));
  if (evicts) return [`${isLive(journal) ? 'then' : 'first'} it evicts ${names}`];
  return [`it ${isLive(journal) ? 'then waits' : 'waits first'} until you have stopped ${names}`];
}

/** `10Gi of class fast on node a`. */
export function aimOf(journal: Journal): string {
  const { spec, placement, volume } = journal.target;
  if (journal.undoes) return `its former volume ${String(volume?.name)}`;
  return `${sizeOf(volumeSpecOf(journal))} of ${classesOf(spec)}${placeOf(placement?.destination ?? {})}`;
}

function policyOf({ reclaimPolicy, target }: Journal, provisioned: boolean): string {
  if (reclaimPolicy === 'Retain') return 'Retain, as for the old volume';
  return provisioned ? `${target.reclaimPolicy}, as the class says` : 'as that volume says';
}
