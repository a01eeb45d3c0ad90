import type { Change } from '../protocol.ts';

/** The new volume. Making one throws unless it is empty. */
export interface Target {
  /** Throws unless each change reads back as it was sent. */
  apply: (changes: readonly Change[]) => Promise<void> | void;
  /** For another sender, which knows nothing of what is there. */
  startOver?: () => void;
  /** Erases what it can prove to have written. Throws if it finds another's files. */
  giveUp?: () => void;
}
