import { isRetained } from '../removal.ts';
import { isUnbindable } from '../../core/volumes.ts';
import { releaseOldVolume } from '../lock.ts';
import type { MoveState } from '../observe.ts';
import { failure, type Step } from '../steps.ts';
import { isReservedFor } from '../temporary.ts';

/** An undo is a move whose new volume has the data already. */
export function returnToFormer(state: MoveState): Step {
  const { journal, newVolume: volume } = state;
  if (volume && isReservedFor('new', journal, volume) && isRetained(volume))
    return releaseOldVolume(state) ?? { name: 'commit', volume };
  // This write and the one that has a volume deleted are both guarded, so only one of them lands.
  return volume && isUnbindable(volume)
    ? { name: 'reserveFormer', volume }
    : failure('the former volume is being deleted, or has another claim');
}
