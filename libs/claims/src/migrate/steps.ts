import {
  clipped,
  keyOf,
  type Manifest,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type Pod,
} from '@stowage/reconcile';
import { namesOf } from '../core/in-use.ts';
import { asClaimUser } from '../core/users.ts';
import { isFinished } from './pod-status.ts';
import type { Journal, NewVolume, Note } from './journal-schema.ts';
import type { MoveState, Rollback } from './observe.ts';
import type { Removal, TemporaryClaim } from './removal.ts';

/** One write, or a wait. They are listed in the order of a move. */
export type Step =
  // At any time
  | { name: 'retain'; volume: PersistentVolume }
  | { name: 'recordVolume'; record: NewVolume }
  | { name: 'recordFacts'; facts: Pick<Journal, 'locked' | 'writers'> }
  // Until the commit
  | { name: 'reserveFormer'; volume: PersistentVolume }
  | { name: 'createTemporary'; claim: Manifest<PersistentVolumeClaim> }
  | { name: 'bindTemporary'; volume: PersistentVolume; claim: PersistentVolumeClaim }
  // With its Secret and its NetworkPolicy, unless they exist.
  | { name: 'startReceiver'; pod: Manifest<Pod>; target: PersistentVolumeClaim }
  | { name: 'startSender'; pod: Manifest<Pod> }
  | { name: 'recordLost'; pod: Pod }
  | { name: 'switchToJob'; reason: string }
  | { name: 'addFinalizer' | 'deleteOriginal'; claim: PersistentVolumeClaim }
  | { name: 'evict'; pods: readonly Pod[] }
  | { name: 'parkOld' }
  | { name: 'annotateReceiver'; pod: Pod; annotations: Record<string, string> }
  | { name: 'startJob'; target: PersistentVolumeClaim }
  | { name: 'commit'; volume: PersistentVolume }
  | ({ name: 'rollBack' } & Rollback)
  // After it, or on the way back
  | Removal
  | { name: 'keepClaim' | 'recordMetadata' | 'restoreManagers'; claim: PersistentVolumeClaim }
  | {
      name: 'reserveName' | 'createClaim' | 'restorePolicy' | 'discardCopy' | 'parkCopy';
      volume: PersistentVolume;
    }
  | { name: 'recordHome' | 'parkHome'; volume: PersistentVolume }
  // Frees the name and takes it at once, which leaves a rival the least time.
  | { name: 'replaceClaim' | 'bind'; volume: PersistentVolume; claim: PersistentVolumeClaim }
  | { name: 'close' }
  // A wait of a moment has no note, which spares a write.
  | { name: 'wait'; note?: Note };

/** The same for two steps that would make the same change. */
export function idOf(step: Step): string {
  if ('record' in step || 'facts' in step) return JSON.stringify(step);
  const object =
    'claim' in step ? step.claim : 'volume' in step ? step.volume : 'pod' in step ? step.pod : undefined;
  return `${step.name} ${object?.metadata.name ?? ''}`;
}

const TEXT_BYTES = 400;

export function failure(reason: string): Step {
  return { name: 'rollBack', reason: clipped(reason, TEXT_BYTES), failed: true };
}

export function wait(text?: string): Step {
  return { name: 'wait', note: text === undefined ? undefined : { text: clipped(text, TEXT_BYTES) } };
}

export function blocked(text: string): Step {
  return { name: 'wait', note: { text, blocked: true } };
}

export function awaitPods(pods: readonly Pod[]): Step {
  return wait(
    pods.length > 0 ? `it waits until these are gone: ${namesOf(pods.map(asClaimUser))}` : undefined,
  );
}

/** Longer than a provisioner is waited for. */
const MAX_WAIT_MS = 60_000;

/** Waits for deleted temporary claims to go. Others' pods and finalizers can hold one, since it has the real claim's labels. */
export function awaitRemoval(
  claims: readonly TemporaryClaim[],
  { copyPods, now }: MoveState,
): Step | undefined {
  const pods = copyPods.filter((pod) => !isFinished(pod));
  const held = claims.find(
    ({ claim }) => now - Date.parse(claim.metadata.deletionTimestamp ?? '') > MAX_WAIT_MS,
  )?.claim;
  if (held && pods.length === 0)
    return blocked(
      `the temporary claim ${keyOf(held.metadata)} is held by ${String(held.metadata.finalizers?.join(', '))}`,
    );
  return claims.length > 0 ? awaitPods(held ? pods : []) : undefined;
}
