import { HOME_USER } from '../core/keys.ts';
import {
  ConflictError,
  keyOf,
  messageOf,
  PersistentVolume,
  TerminalError,
  type Api,
} from '@stowage/reconcile';
import { isRefusal } from './checks/admission.ts';
import type { Journal } from './journal-schema.ts';
import { moveOn, type Move } from './journal.ts';
import { nextStep } from './next-step.ts';
import { observe, type Intent, type MoveState } from './observe.ts';
import { perform } from './perform.ts';
import { idOf, type Step } from './steps.ts';
import { refTo } from './temporary.ts';

/** Whoever pushes a move on: a controller, or a person's command. */
interface AdvanceOptions {
  intentFor: (journal: Journal) => Promise<Intent>;
  onStep: (step: Step, state: MoveState) => void;
}

/** Takes steps until the move must wait or has ended. Resolves to the journal as it last stood, and to what it waits in. */
export async function advance(
  api: Api,
  move: Move,
  { intentFor, onStep }: AdvanceOptions,
): Promise<{ journal: Journal; waitsIn?: MoveState }> {
  const taken = new Set<string>();
  for (let { journal } = move; ;) {
    const current = moveOn(await api.get(PersistentVolume, move.volume.metadata));
    if (current?.journal.claim.uid !== journal.claim.uid) return { journal };
    ({ journal } = current);
    const state = await observe(api, current, intentFor);
    const step = nextStep(state);
    // A write that left no trace was a dry run's, or has been undone by another party.
    if (taken.has(idOf(step))) return { journal, waitsIn: state };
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
    if (step.name === 'wait') return { journal: { ...journal, note: step.note }, waitsIn: state };
    onStep(step, state);
    if (step.name === 'close') return { journal };
  }
}

/** Where the move stands, as a sentence. */
export function progressOfMove(journal: Journal): string {
  const { claim, home, note } = journal;
  const subject = home ? `The home of ${String(home[HOME_USER])}` : `Claim ${claim.name}`;
  return `${subject} ${doing(journal)}${note ? `; ${note.text}` : ''}`;
}

function doing(journal: Journal): string {
  switch (journal.phase) {
    case 'Copying':
      if (journal.undoes) return `is going back to volume ${String(journal.target.volume?.name)}`;
      return `is being moved to a new volume${journal.copier.pods ? '' : `, by Job ${keyOf(refTo('job', journal))}`}`;
    case 'Committed':
    case 'Done':
      return `is ${journal.undoes ? '' : 'copied and verified, and is '}being ${journal.home ? 'recorded on' : 'bound to'} volume ${journal.newVolume}`;
    case 'Returning':
      return `is going back to volume ${String(journal.claim.spec.volumeName)}, since ${journal.reason}`;
  }
}
