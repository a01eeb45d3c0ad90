import type { KubeObject, OutcomeFor } from '@stowage/reconcile';
import { isDeepStrictEqual } from 'node:util';
import { ClientMount, type MountError, type State, type Status } from './api.ts';

const WORST_FIRST = ['Fatal', 'Major', 'Minor'] as const;

/** How the work on one entry ended. */
export type Result = 'reached' | MountError;

/** The only error that is Fatal, since the workload manager ends the user's job on it. */
export function invalidSpec(problem: string): MountError {
  return { type: 'User', severity: 'Fatal', debugMessage: problem, userMessage: problem };
}

/** The whole status, from one result for each entry of the current spec. Nothing of an older status survives. */
export function statusOf(state: State, results: readonly Result[]): Status {
  const errors = results.filter((result) => result !== 'reached');
  return {
    mounts: results.map((result) => ({ state, ready: result === 'reached' })),
    allReady: errors.length === 0,
    // There is room for one error only.
    error: WORST_FIRST.flatMap((worst) => errors.filter(({ severity }) => severity === worst))[0],
  };
}

/** The fields to write after a pass. An outcome without a status ended before any entry was judged. */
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
