import { Failure, type Progress } from '../contract.ts';
import { quoted, type Path } from '../files/path.ts';
import type { Change } from '../protocol.ts';

/** One pass over the old volume. */
export interface Round {
  /** Nothing should write to the volume any more, so the copy is exact afterwards. */
  last: boolean;
  progress: Pick<Progress, 'phase' | 'files' | 'totalFiles' | 'bytes' | 'totalBytes'>;
  /** A change that is pushed will be applied, or else the copier ends. */
  push: (change: Change) => void;
  /** Lets the receiver keep up. It throws to cut the round short, so call it only where the records are true. */
  pace: () => Promise<void>;
}

/** The old volume, and what is known of its copy. */
export interface Source {
  showsChanges: boolean;
  /** Comes between rounds. The last one does not wait for it. */
  prepare?: () => Promise<void>;
  copy: (round: Round) => Promise<void>;
}

/** A file has changed under our hands. The next round will see to it, if there is one. */
export function postpone({ last }: Round, path: Path): void {
  if (last) throw new Failure(`something still writes to the old volume, at ${quoted(path)}`);
}
