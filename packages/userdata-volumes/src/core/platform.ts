import type { Access, Api, Context, Index, Outcome, Source } from '@stowage/reconcile';
import type { Grant } from './answer.ts';
import type { Demand, Requester } from './facts.ts';
import type { Owner } from './keys.ts';
import type { Reader } from './reader.ts';

/** An entry of a platform's own records that waits for a person's decision. */
export interface Dispute {
  owner: Owner;
  volumeName: string;
}

/** A way to ask for homes: a kind that states a pool's rules, and a kind that asks. */
export interface Platform {
  /** Whether a pool of this name would be this platform's. */
  hasPool(name: string): boolean;
  requestersByOwner: Index;
  /** What else `demandOf` reads. */
  watches: Source[];
  access: Access[];
  demandOf(owner: Owner, reader: Reader): Promise<Demand>;
  tell(requester: Requester, answer: Outcome, grant: Grant, context: Context): Promise<void> | void;
  disputes?(reader: Reader): Promise<Dispute[]>;
  /** Removes a user's purged volume from the platform's own records. */
  forget?(owner: Owner, volumeName: string, reader: Reader, api: Api): Promise<void>;
}
