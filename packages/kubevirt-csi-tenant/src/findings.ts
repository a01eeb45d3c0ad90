import {
  clipped,
  ConflictError,
  failed,
  hasCode,
  isTerminating,
  outcomeOfError,
  printable,
  ready,
  stalled,
  timestamp,
  waiting,
  type KubeObject,
  type Outcome,
  type OutcomeFor,
} from '@stowage/reconcile';
import type { ResourceCondition, Rollout, Tenant, Warning } from './api.ts';

const MESSAGE_BYTES = 1024;

/** How one object fares. `kept` is an object that the spec no longer asks for, but that is in use. */
export interface Result {
  state: Outcome['state'] | 'kept';
  reason: string;
  message: string;
}

export function resultOfApplied(object: KubeObject): Result {
  return isTerminating(object)
    ? waiting('Terminating', 'It is made again once it has finished deleting')
    : ready();
}

const OPERATION_RESULTS: Record<Result['state'], string> = {
  ready: 'applied',
  kept: 'kept',
  waiting: 'waiting',
  stalled: 'failed',
  failed: 'failed',
};

// A failure comes first, since only it is retried.
const BY_URGENCY = [
  ['failed', failed],
  ['stalled', stalled],
  ['waiting', waiting],
] as const;

/** Collects what one reconcile finds, object by object, so that no object's trouble holds up another. */
export class Findings {
  readonly warnings: Warning[] = [];
  rollout: Rollout | undefined;
  readonly #results = new Map<string, Result>();
  #conflict: ConflictError | undefined;

  /** Runs the work for one object and notes its result. Work that yields none leaves no entry. */
  async step(resource: string, work: () => Result | Promise<Result | undefined>): Promise<void> {
    try {
      const result = await work();
      if (result) this.#results.set(resource, result);
    } catch (error) {
      if (error instanceof ConflictError) this.#conflict ??= error;
      else this.#results.set(resource, resultOfError(error));
    }
  }

  warn(reason: string, message: string): void {
    this.warnings.push({ reason, message: printable(message) });
  }

  /** The Tenant's outcome. After a lost race the picture is incomplete, so this throws and the reconcile is repeated. */
  outcome(tenant: Tenant): OutcomeFor<Tenant> {
    if (this.#conflict) throw this.#conflict;
    const results = [...this.#results].sort(([a], [b]) => a.localeCompare(b, 'en'));
    const status = {
      nodePlugin: this.rollout,
      resourceConditions: results.map(([resource, result]) => conditionFor(resource, result, tenant)),
      warnings: this.warnings.length > 0 ? this.warnings : undefined,
    };
    const troubles = BY_URGENCY.flatMap(([state, conclude]) =>
      results
        .filter(([, result]) => result.state === state)
        .map(([resource, { reason, message }]) => ({ conclude, reason, text: `${resource}: ${message}` })),
    );
    const [worst] = troubles;
    if (!worst) return ready({ status });
    return worst.conclude(worst.reason, troubles.map(({ text }) => text).join('; '), { status });
  }
}

function resultOfError(error: unknown): Result {
  return hasCode(error, 422) ? stalled('Refused', error.message) : outcomeOfError(error);
}

function conditionFor(
  resource: string,
  { state, reason, message }: Result,
  tenant: Tenant,
): ResourceCondition {
  const operationResult = OPERATION_RESULTS[state];
  const before = tenant.status?.resourceConditions?.find(
    (old) => old.resource === resource && old.operationResult === operationResult,
  );
  const lastTransitionTime = before?.lastTransitionTime ?? timestamp();
  return {
    resource,
    operationResult,
    reason,
    ...(message && { message: clipped(printable(message), MESSAGE_BYTES) }),
    lastTransitionTime,
  };
}
