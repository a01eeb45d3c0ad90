import { durationText } from '@stowage/reconcile';
import type { Group } from '../moves/group.ts';
import type { Setting } from './overview.ts';

/** Keeps one group of claims from holding up the rest. */
export class Supervisor {
  /** It has waited too long, as the workload's other claims would. */
  hasGivenUp = false;
  readonly #setting: Setting;
  readonly #makeRoom: () => void;
  #waitingSince: number | undefined;

  constructor(setting: Setting, makeRoom: () => void) {
    this.#setting = setting;
    this.#makeRoom = makeRoom;
  }

  /** A locked claim is never left, since its pods cannot start. The others then go on beside it. */
  readonly supervise = (group: Group): void => {
    const { run, waitsForPods } = this.#setting;
    const { timeout, evict } = run.flags;
    const notes = group.followers.flatMap(({ journal, hasEnded }) => (hasEnded ? [] : (journal.note ?? [])));
    if (!evict && !waitsForPods && !group.isLocked && notes.some(({ inUse }) => inUse))
      group.rollback ??= { reason: 'it has come into use. Pass --evict', failed: false };

    const note = notes.find(({ inUse }) => !inUse);
    this.#waitingSince = note && (this.#waitingSince ?? performance.now());
    if (!note || performance.now() - (this.#waitingSince ?? Infinity) < timeout * 1000) return;
    this.hasGivenUp ||= !group.isLocked;
    if (group.isLocked) this.#makeRoom();
    else
      group.rollback ??= {
        reason: `it has waited for ${durationText(timeout)} (${note.text})`,
        failed: true,
      };
  };
}
