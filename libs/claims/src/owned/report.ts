import {
  failed,
  ready,
  stalled,
  Type,
  waiting,
  type Outcome,
  type PersistentVolumeClaim,
} from '@stowage/reconcile';

/** Each state that a claim can be in, and what it means for the owner. */
const STATES = {
  Bound: 'ready',
  Kept: 'ready',
  Retained: 'ready',
  Pending: 'waiting',
  Growing: 'waiting',
  Modifying: 'waiting',
  InUse: 'waiting',
  Replacing: 'waiting',
  Migrating: 'waiting',
  Deleting: 'waiting',
  Invalid: 'stalled',
  NotOurs: 'stalled',
  ImmutableChange: 'stalled',
  Infeasible: 'stalled',
  MigrationRefused: 'stalled',
  MigrationBlocked: 'stalled',
  MigrationFailed: 'stalled',
  SharedStorage: 'stalled',
  Terminating: 'stalled',
  Lost: 'stalled',
  Refused: 'stalled',
  Error: 'failed',
} as const satisfies Record<string, Outcome['state']>;

const WORST_FIRST = ['failed', 'stalled', 'waiting'] as const;
// Admission rules, quotas, nodes and snapshots change without any watch telling of it.
const ASK_AGAIN_MS: Partial<Record<ClaimState, number>> = {
  ImmutableChange: 60_000,
  Refused: 5 * 60_000,
  MigrationRefused: 60_000,
};

/** How one claim stands. The README explains each. */
export type ClaimState = keyof typeof STATES;

/** The schema of a report on one claim, for the `status` of your own kind. */
export const ClaimReport = Type.Object({
  /** Absent for an invalid entry that names no claim. */
  name: Type.Optional(Type.String()),
  // No enum in the CRD, which would refuse a later release's states.
  state: Type.Unsafe<ClaimState>({ type: 'string' }),
  message: Type.Optional(Type.String()),
  volumeName: Type.Optional(Type.String()),
  capacity: Type.Optional(Type.String()),
});
export type ClaimReport = Type.Static<typeof ClaimReport>;

export function reportOn(claim: PersistentVolumeClaim, state: ClaimState, message?: string): ClaimReport {
  const { metadata, spec, status } = claim;
  return {
    name: metadata.name,
    state,
    message,
    volumeName: spec?.volumeName,
    capacity: status?.capacity?.['storage'],
  };
}

export function isWarning({ state }: ClaimReport): boolean {
  return STATES[state] === 'stalled' || STATES[state] === 'failed';
}

/** The owner's outcome: the worst claim's state is the reason, and every claim that is not ready has its say. */
export function outcomeOfClaims<Status = never>(
  reports: readonly ClaimReport[],
  details?: { status: Status },
): Outcome<Status> {
  const open = WORST_FIRST.flatMap((level) => reports.filter(({ state }) => STATES[state] === level));
  const [worst] = open;
  if (!worst) return ready(details);
  const message = open.map((report) => report.message).join('. ');
  if (STATES[worst.state] === 'failed') return failed(worst.state, message, details);
  const [afterMs] = open.flatMap(({ state }) => ASK_AGAIN_MS[state] ?? []).sort((a, b) => a - b);
  return (isWarning(worst) ? stalled : waiting)(worst.state, message, { ...details, afterMs });
}
