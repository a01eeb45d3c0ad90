import type { Api, CommandContext, Ref } from '@stowage/reconcile';
import { setTimeout } from 'node:timers/promises';
import type { MigrateFlags } from './flags.ts';

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 5000;

/** One run of the command. */
export interface Run extends Pick<CommandContext, 'signal' | 'print' | 'confirm'> {
  api: Api;
  claim: Required<Ref>;
  flags: MigrateFlags;
}

/** Waits between two looks at the cluster, the longer the more looks have found nothing new. */
export async function pause({ signal }: Run, idleLooks: number): Promise<void> {
  const ms = Math.min(FIRST_PAUSE_MS * (idleLooks + 1), LONGEST_PAUSE_MS);
  await setTimeout(ms, undefined, { signal }).catch(() => {
    signal.throwIfAborted();
  });
}
