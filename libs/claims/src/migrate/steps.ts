import type { Job, PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import type { Heritage, Note } from './journal.ts';
import type { Retreat } from './observe.ts';

/** One write, or a wait. They are listed in the order of a move. */
export type Step =
  // Until the commit
  | { name: 'holdName' | 'fence'; claim: PersistentVolumeClaim }
  | { name: 'createSource' | 'createTarget' }
  | { name: 'lendOldVolume'; source: PersistentVolumeClaim }
  | { name: 'startCopy'; target: PersistentVolumeClaim }
  | { name: 'retainNewVolume' | 'commit'; volume: PersistentVolume }
  | ({ name: 'turnBack' } & Retreat)
  // After it, or on the way back
  | { name: 'discardCopy' | 'spareVolume'; volume: PersistentVolume }
  | { name: 'removeJob'; job: Job }
  | { name: 'removeSource' | 'removeTarget' | 'keepClaim' | 'freeName'; claim: PersistentVolumeClaim }
  | { name: 'recordHeritage'; heritage: Heritage }
  | { name: 'createClaim' | 'restorePolicy' | 'labelOrphan'; volume: PersistentVolume }
  | { name: 'bind'; volume: PersistentVolume; claim: PersistentVolumeClaim }
  | { name: 'close' }
  // A wait of a moment has no note, which spares a write.
  | { name: 'wait'; note?: Note };

export function wait(text?: string): Step {
  return { name: 'wait', note: text === undefined ? undefined : { text } };
}

export function blocked(text: string): Step {
  return { name: 'wait', note: { text, blocked: true } };
}
