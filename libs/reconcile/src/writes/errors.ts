/** The reason of the {@link TerminalError} for a CRD that has no status subresource. */
export const NO_STATUS = 'NoStatus';

/** The reason of the outcome and the Event for a {@link ContestedError}. */
export const CONTESTED = 'Contested';

/** A write was based on a version of the object that is no longer current. A controller retries by itself. */
export class ConflictError extends Error {
  override readonly name = 'ConflictError';
}

/** A write was held back, because another party has undone the same one many times in a row. */
export class ContestedError extends Error {
  override readonly name = 'ContestedError';
}

/** Throw this where no retry can help. It has the effect of returning `stalled(reason, message)`. */
export class TerminalError extends Error {
  override readonly name = 'TerminalError';
  /** One word in CamelCase. */
  readonly reason: string;

  constructor(reason: string, message: string) {
    super(message);
    this.reason = reason;
  }
}
