// How a command changes one home: it plans, asks, plans again, and only then writes.
import { isParked } from '@stowage/claims';
import {
  ConflictError,
  poll,
  printable,
  retryOnConflict,
  type CommandContext,
  type PersistentVolume,
} from '@stowage/reconcile';
import type { Home } from '../core/home.ts';
import { ownerAt, type Owner } from '../core/keys.ts';
import type { ChangeFlags } from './flags.ts';
import { describe, liveSight, notOnRecord, survey, type Sight } from './survey.ts';

export interface Change {
  /** What is to be done, as an order. */
  action: string;
  /** The volume that it is done to, unless that is lost. */
  volume: PersistentVolume | undefined;
  /** Resolves to lines that say what has been done. */
  perform: () => Promise<string[]>;
}

/** Resolves to a change, or to why none is needed. It throws to refuse. */
export type Planner = (sight: Sight) => Promise<Change | string>;

export async function changeOne(
  owner: Owner,
  plan: Planner,
  { yes, dryRun }: ChangeFlags,
  { connect, confirm, print }: CommandContext,
): Promise<void> {
  const connection = await connect();
  const look = async (): Promise<Sight> => liveSight(connection.api, await survey(connection));
  const sight = await look();
  const change = await plan(sight);
  let result: string[] | string;
  if (typeof change === 'string') result = change;
  else if (dryRun) result = [change.action, DRY_RUN];
  else {
    if (!yes) await confirm(`${change.action}?`);
    result = await performAsConfirmed(owner, change, plan, yes ? sight : await look());
  }
  for (const line of [result].flat()) print(printable(`${line}.`));
}

export const DRY_RUN = 'This was a dry run, so nothing has changed';

/** Plans again, and resolves to the lines of what it did, or to why nothing is needed any more. */
export function performAsConfirmed(
  owner: Owner,
  confirmed: Change,
  plan: Planner,
  sight: Sight,
): Promise<string[] | string> {
  return retryOnConflict(async () => {
    const now = await plan(sight);
    if (typeof now === 'string') return now;
    if (!isSame(confirmed, now)) throw new Error(`The home of ${describe(owner)} has just changed`);
    return now.perform();
  });
}

/** The user may have come back while the question stood, or a lost volume have been restored. */
function isSame(confirmed: Change, now: Change): boolean {
  const [before, volume] = [confirmed.volume, now.volume];
  const hasNoNewClaim =
    !volume || isParked(volume) || volume.spec?.claimRef?.uid === before?.spec?.claimRef?.uid;
  return now.action === confirmed.action && volume?.metadata.uid === before?.metadata.uid && hasNoNewClaim;
}

/** Throws unless the user has one volume, which could be served. */
export function servableVolume({ key, volume, obstacle }: Home): PersistentVolume {
  if (obstacle) throw new Error(obstacle.message);
  if (!volume) throw notOnRecord(ownerAt(key));
  return volume;
}

export interface Patience {
  signal: AbortSignal;
  /** In seconds. */
  timeout: number;
}

/** Takes steps until none is left. Each resolves to what must happen before the next. */
export async function settle(
  { signal, timeout }: Patience,
  step: () => Promise<string | undefined>,
): Promise<void> {
  const deadline = Date.now() + timeout * 1000;
  await poll(signal, async () => {
    const awaited = await step().catch((error: unknown) => {
      if (error instanceof ConflictError) return error.message;
      throw error;
    });
    if (awaited && Date.now() > deadline)
      throw new Error(`${awaited}. Run this again for the user to finish`);
    return awaited ? undefined : true;
  });
}
