import { messageOf } from '../client/errors.ts';
import { ConflictError, CONTESTED, ContestedError, TerminalError } from '../writes/errors.ts';

/** The reason of a reconcile that lost a race, which is routine. */
export const CONFLICT = 'Conflict';

/** What any outcome can carry. */
export interface OutcomeDetails<Status> {
  /** Your own fields of `status`, written together with the conditions. */
  status?: Status;
  /** Run again after this long, unless a change comes sooner. Only for what cannot be watched. */
  afterMs?: number;
}

/** How a reconcile ended. Make one with {@link ready}, {@link waiting}, {@link stalled} or {@link failed}. */
export interface Outcome<Status = unknown> extends OutcomeDetails<Status> {
  state: 'ready' | 'waiting' | 'stalled' | 'failed';
  /** One word in CamelCase. */
  reason: string;
  message: string;
}

/** The cluster is as the spec asks. */
export function ready<const Status = never>(
  details?: OutcomeDetails<Status> & { message?: string },
): Outcome<Status> {
  return { ...details, state: 'ready', reason: 'Ready', message: details?.message ?? '' };
}

/** Another party must act first. A change of anything that the reconcile read starts the next one. */
export function waiting<const Status = never>(
  reason: string,
  message: string,
  details?: OutcomeDetails<Status>,
): Outcome<Status> {
  return { ...details, state: 'waiting', reason, message };
}

/** A person must change something first, so there is no retry. Name the field or the object in the message. */
export function stalled<const Status = never>(
  reason: string,
  message: string,
  details?: OutcomeDetails<Status>,
): Outcome<Status> {
  return { ...details, state: 'stalled', reason, message };
}

/** Try again with back-off. Throwing does the same, but cannot carry a status. */
export function failed<const Status = never>(
  reason: string,
  message: string,
  details?: { status?: Status },
): Outcome<Status> {
  return { ...details, state: 'failed', reason, message };
}

/** What throwing the error would mean. With it, one entry's failure can be noted while the others go on. */
export function outcomeOfError(error: unknown): Outcome<never> {
  if (error instanceof TerminalError) return stalled(error.reason, error.message);
  if (error instanceof ContestedError) return failed(CONTESTED, error.message);
  return failed(error instanceof ConflictError ? CONFLICT : 'Error', messageOf(error));
}
