import {
  clipped,
  failed,
  printable,
  ready,
  stalled,
  type KubeObject,
  type OutcomeFor,
} from '@stowage/reconcile';
import { isDeepStrictEqual } from 'node:util';
import { ClientMount, type MountError, type State, type Status } from './api.ts';

const WORST_FIRST = ['Fatal', 'Major', 'Minor'] as const;
const MESSAGE_BYTES = 4096;

/** A workload manager is waiting, and ends the job if it waits too long. */
export const MAX_BACKOFF_MS = 10_000;

/** How the work on one entry ended. */
export type Result = 'reached' | MountError;

/** The only error that is Fatal, since the workload manager ends the user's job on it. */
export function invalidSpec(problem: string): MountError {
  const message = presentable(problem);
  return { type: 'User', severity: 'Fatal', debugMessage: message, userMessage: message };
}

/** Whatever goes wrong on the node. It may clear, and is retried. */
export function nodeError(what: string, cause: string): MountError {
  const [userMessage, debugMessage] = [presentable(what), presentable(`${what}: ${cause}`)];
  return { type: 'Internal', severity: 'Major', debugMessage, userMessage };
}

export function presentable(text: string): string {
  return clipped(printable(text), MESSAGE_BYTES);
}

/**
 * The whole status, from one result for each entry of the current spec and the errors that belong to no entry.
 * Nothing of an older status survives.
 */
export function statusOf(
  state: State,
  results: readonly Result[],
  others: readonly MountError[] = [],
): Status {
  const errors = [...results.filter((result) => result !== 'reached'), ...others];
  return {
    mounts: results.map((result) => ({ state, ready: result === 'reached' })),
    allReady: errors.length === 0,
    // There is room for one error only.
    error: WORST_FIRST.flatMap((worst) => errors.filter(({ severity }) => severity === worst))[0],
  };
}

export function outcomeOf(status: Status): OutcomeFor<ClientMount> {
  if (!status.error) return ready({ status });
  const { severity, debugMessage } = status.error;
  return severity === 'Fatal'
    ? stalled('Invalid', debugMessage, { status })
    : failed(severity, debugMessage, { status });
}

/** The fields to write after a reconcile. An outcome without a status ended before any entry was judged. */
export function toStatus(object: KubeObject, outcome: OutcomeFor<ClientMount>): Partial<Status> {
  const status = outcome.status ?? statusOfFailure(object, outcome);
  return lacksOnlyAllReady((object as ClientMount).status, status) ? {} : status;
}

function statusOfFailure(object: KubeObject, { state, message }: OutcomeFor<ClientMount>): Status {
  const error: MountError =
    state === 'stalled'
      ? invalidSpec(message)
      : { type: 'Internal', severity: 'Minor', debugMessage: message };
  const spec = ClientMount.is(object) ? object.spec : undefined;
  const mounts = spec?.mounts.map(() => ({ state: spec.desiredState, ready: false })) ?? [];
  return { mounts, allReady: false, error };
}

/** The CRD of DWS before v0.1.1 prunes `allReady`, which would otherwise be sent again at every start. */
function lacksOnlyAllReady(stored: Partial<Status> | undefined, wanted: Partial<Status>): boolean {
  return (
    stored?.allReady === undefined &&
    isDeepStrictEqual([stored?.mounts, stored?.error], [wanted.mounts, wanted.error])
  );
}
