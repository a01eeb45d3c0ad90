// Claims of one pod are all locked before it is evicted, and all verified before any is committed.
import { isLocked } from './lock.ts';
import type { MoveState } from './observe.ts';
import type { Step } from './steps.ts';

/** How far a move is. */
export const STAGE = { copying: 0, ready: 1, locked: 2, verified: 3, decided: 4 } as const;
export type Stage = (typeof STAGE)[keyof typeof STAGE];

/** `step` is what the move would do next if it were alone. */
export function stageAt(state: MoveState, step: Step): Stage {
  if (state.journal.phase !== 'Copying') return STAGE.decided;
  if (step.name === 'commit') return STAGE.verified;
  if (isLocked(state)) return STAGE.locked;
  return locks(step) ? STAGE.ready : STAGE.copying;
}

/** Whether the step must wait until the others are as far. */
export function awaitsCompanions(state: MoveState, step: Step): boolean {
  const { journal, intent } = state;
  const isJoint = locks(step) || step.name === 'evict' || step.name === 'commit';
  return (
    isJoint && journal.phase === 'Copying' && (intent.companions ?? STAGE.decided) < stageAt(state, step)
  );
}

function locks(step: Step): boolean {
  if (step.name === 'recordFacts') return step.facts.locked === true;
  return step.name === 'addFinalizer' || step.name === 'deleteOriginal';
}
