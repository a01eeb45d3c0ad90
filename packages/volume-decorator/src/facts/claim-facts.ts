import type { ClaimUser, MoveSummary, Owners, Workload } from '@stowage/claims';
import type { Claim } from './claim.ts';
import type { NodeState } from './node.ts';
import type { Class } from './storage-class.ts';
import type { Attachment, Driver, Volume } from './volume.ts';

/** All that the decisions know about one claim. It is plain data, from a cache or from lists. */
export interface ClaimFacts {
  claim: Claim;
  /** Only while the claim is bound. */
  volume: Volume | undefined;
  /** The volume that the claim names, which may be another's. */
  namedVolume: Volume | undefined;
  /** The API server itself has said that the named volume does not exist. */
  volumeIsGone: boolean;
  storageClass: Class | undefined;
  /** The claim names a class that does not exist. */
  classIsMissing: boolean;
  /** The one node that can reach its volume. */
  node: NodeState | 'gone' | undefined;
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
  /** The claims that wait to be cloned from it, unless a pod uses it anyway. */
  clones: readonly Claim[];
  /** The provisioner's latest complaint, while the claim is pending. */
  provisioningError: string | undefined;
  /** Each pending pod whose kubelet has failed to mount the volume. */
  mountErrors: readonly { pod: ClaimUser; message: string }[];
  // These two are asked only where they matter, since each answer subscribes the claim to more objects.
  isSingleNodeCluster: () => boolean;
  /** The size up to which it is set to grow by itself. */
  growLimitBytes: () => number | undefined;
  /** The facts include manifests that have yet to be applied. */
  isPreview?: boolean;
}
