import { printableJson, type Api, type CommandContext, type Connection } from '@stowage/reconcile';
import type { CommonFlags } from './flags.ts';
import { screenOn, type Screen } from './screen.ts';

/** One run of a command. */
export interface Run<Flags = CommonFlags> extends Screen, Pick<Connection, 'allows'> {
  api: Api;
  signal: AbortSignal;
  flags: Flags;
  /** Rejects unless the person agrees, or has done so with `--yes`. */
  confirm: (question: string) => Promise<void>;
}

/** What a command has to tell a script, and why it exits 1. */
export interface Conclusion {
  json: object;
  failure?: string;
}

/** With `-o json`, standard output gets the conclusion alone. */
export async function runWith<Flags extends CommonFlags>(
  context: CommandContext,
  flags: Flags,
  work: (run: Run<Flags>, connection: Connection) => Promise<Conclusion>,
): Promise<void> {
  const connection = await context.connect();
  const { api, allows } = connection;
  const isJson = flags.output === 'json';
  const screen = screenOn(isJson ? process.stderr : process.stdout);
  const confirm = (question: string): Promise<void> =>
    flags.yes ? Promise.resolve() : context.confirm(question);
  const run = { ...screen, api, allows, flags, confirm, signal: context.signal };
  const { json, failure } = await work(run, connection).finally(() => screen.show(''));
  if (flags.dryRun) screen.print('This was a dry run, so nothing has changed.');
  if (isJson) context.print(printableJson(json));
  if (failure) throw new Error(failure);
}
