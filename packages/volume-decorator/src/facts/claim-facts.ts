import type { ClaimUser, MoveSummary, Owners, Workload } from '@stowage/claims';
import type { Claim } from './claim.ts';
import type { Attachment, Driver, Volume } from './volume.ts';

/** All that the decisions know about one claim. It is plain data, from a cache or from lists. */
export interface ClaimFacts {
  claim: Claim;
  volume: Volume | undefined;
  /** The API server itself has said that the bound claim's volume does not exist. */
  volumeIsGone: boolean;
  /** The claim waits for a volume of a class that does not exist. */
  classIsMissing: boolean;
  /** Its volume is tied to a node that does not exist. */
  nodeIsGone: boolean;
  /** The claim is being moved, or is one of a move's temporary claims. */
  isMoving: boolean;
  /** Absent if the journal may not be read. */
  move: MoveSummary | undefined;
  driver: Driver | undefined;
  attachments: readonly Attachment[];
  /** At least the pods that name the claim. Others are ignored. */
  pods: readonly ClaimUser[];
  /** At least the workloads whose templates name the claim. Others are ignored. */
  templates: readonly Workload[];
  /** By UID, at least the workloads that control those pods and templates, directly or not. */
  owners: Owners;
}
