import type { ClaimUser } from '@stowage/claims';
import {
  keyOf,
  type Kind,
  type KubeObject,
  type Namespace,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type Ref,
  type StorageClass,
} from '@stowage/reconcile';
import type { UserVolumeReceipt } from './api.ts';
import type { Pool } from './pool.ts';

/** An object, of any kind, that asks for a user's home as a claim in its own namespace. */
export interface Asker {
  kind: Kind;
  object: KubeObject;
  claim: Ref;
  size: string | undefined;
  /** The claim that we gave it, from a place that the namespace's editors cannot write. */
  claimUID: string | undefined;
}

/** All that bears on one user's home in one pool. */
export interface Facts {
  key: string;
  pool: Pool | undefined;
  receipt: UserVolumeReceipt | undefined;
  /** Oldest first. */
  askers: Asker[];
  /** Those that bear the user's marks, have a name that is asked for, or hold the user's volume. */
  claims: PersistentVolumeClaim[];
  /** The user's own, and those behind the claims. */
  volumes: PersistentVolume[];
  namespaces: Namespace[];
  pods: ClaimUser[];
  classes: StorageClass[];
}

export function asksFor(asker: Asker, claim: Ref): boolean {
  return keyOf(asker.claim) === keyOf(claim);
}
