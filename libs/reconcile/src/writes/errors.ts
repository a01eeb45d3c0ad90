/** The reason of the {@link TerminalError} for a CRD that has no status subresource. */
export const NO_STATUS = 'NoStatus';

/** A write was based on a version of the object that is no longer current. A controller retries by itself. */
export class ConflictError extends Error {
  override readonly name = 'ConflictError';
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
