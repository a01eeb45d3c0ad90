import type { Companion, Move, PlannedMove, PlanSource, Refusal } from '@stowage/claims';
import type { PersistentVolumeClaim, Ref } from '@stowage/reconcile';
import type { Run } from '../run.ts';
import type { MoveFlags } from './flags.ts';

export type MoveRun = Run<MoveFlags>;

/** The part of a run that is about one claim. */
export interface ClaimRun extends MoveRun {
  claim: Required<Ref>;
}

/** `undefined` if the claim is where it should be. */
export type Plan = PlannedMove | { refusal: Refusal } | undefined;

/** A claim, and where a command wants it. */
export interface Task {
  claim: PersistentVolumeClaim;
  unfinished?: Move;
  /** Whose home it is. */
  user?: string;
  /** For an unfinished move it only says whether that is the wanted one. */
  plan: (source: PlanSource, companions: Companion[]) => Promise<Plan>;
}

/** What `-o json` prints of a claim. */
export interface Result {
  outcome: 'Planned' | 'Unchanged' | 'Refused' | 'Moved' | 'Returned' | 'Gone' | 'Unfinished';
  live?: boolean;
  oldVolume?: string;
  /** The one that the claim has now. */
  volume?: string;
  /** Why the move was refused, went back or was left, or why it is not live. */
  reason?: string;
  expectedDowntimeSeconds?: number;
  downtimeSeconds?: number;
  /** Whether the evicted pods' successors have become ready, if they were waited for. */
  ready?: boolean;
  /** Unless the claim is where it was asked to be. */
  failure?: string;
}

export function refOfClaim({ metadata: { namespace = '', name } }: PersistentVolumeClaim): Required<Ref> {
  return { namespace, name };
}

export function refused(text: string): { refusal: Refusal } {
  return { refusal: { text } };
}
