import { ConflictError, messageOf, PersistentVolume, TerminalError, type Api } from '@stowage/reconcile';
import { isRefusal } from './checks/admission.ts';
import type { Journal } from './journal-schema.ts';
import { moveOn, type Move } from './journal.ts';
import { nextStep } from './next-step.ts';
import { observe, type RollbackCheck } from './observe.ts';
import { perform } from './perform.ts';
import { idOf, type Step } from './steps.ts';
import { refTo } from './temporary.ts';

/** Whoever pushes a move on: a controller, or a person's command. */
interface AdvanceOptions {
  wantsRollback: RollbackCheck;
  onStep: (step: Step, journal: Journal) => void;
}

/** Takes steps until the move must wait or has ended. Resolves to the journal as it last stood. */
export async function advance(
  api: Api,
  move: Move,
  { wantsRollback, onStep }: AdvanceOptions,
): Promise<{ journal: Journal; ended: boolean }> {
  const taken = new Set<string>();
  for (let { journal } = move; ;) {
    const current = moveOn(await api.get(PersistentVolume, move.volume.metadata));
    if (current?.journal.claim.uid !== journal.claim.uid) return { journal, ended: true };
    ({ journal } = current);
    const state = await observe(api, current, wantsRollback);
    const step = nextStep(state);
    // A write that left no trace was a dry run's, or has been undone by another party.
    if (taken.has(idOf(step))) return { journal, ended: false };
    taken.add(idOf(step));

    try {
      await perform(api, state, step);
    } catch (error) {
      const note = { text: messageOf(error), blocked: isRefusal(error) || error instanceof TerminalError };
      // If the note cannot be stored either, the first failure is the one to tell.
      if (!(error instanceof ConflictError))
        await perform(api, state, { name: 'wait', note }).catch(messageOf);
      throw error;
    }
    if (step.name === 'wait') return { journal: { ...journal, note: step.note }, ended: false };
    onStep(step, journal);
    if (step.name === 'close') return { journal, ended: true };
  }
}

/** Where the move stands, as a sentence. */
export function progressOfMove(journal: Journal): string {
  const { claim, note } = journal;
  return `Claim ${claim.name} ${doing(journal)}${note ? `; ${note.text}` : ''}`;
}

function doing(journal: Journal): string {
  const job = refTo('job', journal);
  switch (journal.phase) {
    case 'Copying':
      return `is being moved to a new volume, by Job ${job.namespace}/${job.name}`;
    case 'Committed':
    case 'Done':
      return `is copied and verified, and is being bound to volume ${journal.newVolume}`;
    case 'Returning':
      return `is going back to volume ${String(journal.claim.spec.volumeName)}, since ${journal.reason}`;
  }
}
