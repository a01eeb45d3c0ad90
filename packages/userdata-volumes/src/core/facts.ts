import type { ClaimUser } from '@stowage/claims';
import {
  keyOf,
  type Kind,
  type KubeObject,
  type Namespace,
  type Outcome,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type Ref,
  type StorageClass,
} from '@stowage/reconcile';
import type { UserVolumeReceipt } from '../api.ts';
import { UNCHECKED } from './keys.ts';
import type { Pool } from './pool.ts';

/** An object, of any kind, that asks for a user's home as a claim in its own namespace. */
export interface Requester {
  kind: Kind;
  object: KubeObject;
  claim: Ref;
  size: string | undefined;
  /** The claim that we gave it, from a place that the namespace's editors cannot write. */
  claimUID: string | undefined;
  /** The admission policy that should have checked whom it names, and did not. */
  uncheckedBy?: string;
  /** Why a first claim must not be made for it. */
  conflict?: Outcome<never>;
}

/** What a platform's own objects say of one user's home. */
export interface Demand {
  pool: Pool | undefined;
  requesters: Requester[];
  /** Why no requester is served. A claim that they already have stays. */
  refusal: Outcome<never> | undefined;
  /** The label by which the platform finds the claim to mount. */
  offerLabel?: Record<string, string>;
  /** The volume that the user had before we came, if they have no receipt yet. */
  inherited?: string;
  /** Another controller may be moving the volume, and parking it would pull it from under that one's claim. */
  contested?: boolean;
}

/** All that bears on one user's home in one pool. */
export interface Facts extends Demand {
  key: string;
  receipt: UserVolumeReceipt | undefined;
  /** Oldest first. */
  requesters: Requester[];
  /** Those that bear the user's marks, have a name that is asked for, or hold the user's volume. */
  claims: PersistentVolumeClaim[];
  /** The user's own, and those behind the claims. */
  volumes: PersistentVolume[];
  /** Other volumes that are the same storage as one of those. */
  sameStorage: PersistentVolume[];
  namespaces: Namespace[];
  pods: ClaimUser[];
  classes: StorageClass[];
  /** Present once a closed home's time has come, with the reason why its storage must be left, if there is one. */
  erasure?: { problem: string | undefined };
  /** The workloads and pods that need an adopted claim, if it was about to go and there are any. */
  dependents?: string[];
  /** The claim was about to be corrected, but a volume may be on its way to it. */
  provisioning?: boolean;
  /** What an unbound claim names that does not exist. */
  missing?: string;
}

/** The volume that the user is known to have had, whether or not it still exists. */
export function knownVolumeName({ receipt, inherited }: Facts): string | undefined {
  return receipt?.spec.volumeName ?? inherited;
}

/** Whether it has been refused as unchecked. It then stays so, even if the home comes to its claim's name. */
export function isAnnotatedUnchecked({ uncheckedBy, object }: Requester): boolean {
  return uncheckedBy !== undefined && UNCHECKED in (object.metadata.annotations ?? {});
}

export function asksFor(requester: Requester, claim: Ref): boolean {
  return keyOf(requester.claim) === keyOf(claim);
}
