import type { CommandContext, Connection, Ref } from '@stowage/reconcile';
import type { MigrateFlags } from './flags.ts';
import type { Screen } from './screen.ts';

/** One run of the command. */
export interface Run
  extends Pick<CommandContext, 'signal' | 'confirm'>, Pick<Connection, 'api' | 'allows'>, Screen {
  claim: Required<Ref>;
  flags: MigrateFlags;
}

/** What `-o json` prints. */
export interface Result {
  outcome: 'Planned' | 'Unchanged' | 'Moved' | 'Returned' | 'Gone';
  live?: boolean;
  oldVolume?: string;
  /** The one that the claim has now. */
  volume?: string;
  /** Why the move went back, or is not live. */
  reason?: string;
  expectedDowntimeSeconds?: number;
  downtimeSeconds?: number;
}
