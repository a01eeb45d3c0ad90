import type { Api, CommandContext, Ref } from '@stowage/reconcile';
import type { MigrateFlags } from './flags.ts';

/** One run of the command. */
export interface Run extends Pick<CommandContext, 'signal' | 'print' | 'confirm'> {
  api: Api;
  claim: Required<Ref>;
  flags: MigrateFlags;
}
