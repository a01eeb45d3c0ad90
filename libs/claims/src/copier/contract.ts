// What the copier and the move that runs it agree on. The copier is a program of its own, which imports only Node.js.

/** The copier's one argument, as JSON. */
export interface Settings {
  role: 'sender' | 'receiver';
  /** Where its volume is mounted, or its device. */
  volume: string;
  block: boolean;
  /** The receiver listens here, and the sender opens it once little is left to copy. Either is then ready. */
  port: number;
  /** The address of that port. All of the pod's, if absent. */
  listenOn?: string;
  /** For the sender. */
  receiver?: { host: string; port: number };
  bytesPerSecond?: number;
  /** For the receiver: the name of the only folder that it may erase. */
  staging: string;
  dropAttributes: string[];
  /** An earlier receiver of this move found the device blank, so what is on it now is ours. */
  wasBlank: boolean;
}

/** The files beside which the program is mounted. */
export const FILES = {
  program: 'copier.mjs',
  key: 'key',
  /** The receiver's. It is empty until nothing can write to the old volume any more. */
  lastRound: 'last-round',
};

export const EXIT = {
  /** Another try would fail the same way. */
  failed: 1,
  /** The other pod, or this one, was stopped. */
  interrupted: 3,
  /** The new volume holds something that the copier cannot prove to be its own. */
  notEmpty: 4,
  /** This image, network or storage does not suit the two pods. One Job may still do. */
  unsuitable: 5,
};

/** A line of the sender's log. */
export interface Progress {
  round: number;
  last: boolean;
  phase: 'scanning' | 'copying' | 'done';
  /** Of those that this round must read. */
  files: number;
  totalFiles: number;
  bytes: number;
  totalBytes: number;
  seconds: number;
  /** Whether the file system shows what has changed. If not, each round reads everything. */
  showsChanges: boolean;
  /** How long the last round should take. Absent until little is left. */
  expectedSeconds?: number;
}

/** Ends the copier with this exit code. */
export class Failure extends Error {
  readonly exitCode: number;

  constructor(message: string, exitCode = EXIT.failed) {
    super(message);
    this.exitCode = exitCode;
  }
}

export function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  return new Failure(error instanceof Error ? error.message : String(error));
}
