import { once, setMaxListeners } from 'node:events';
import { createInterface } from 'node:readline/promises';
import type { Target } from '../client/call.ts';
import { Client } from '../client/client.ts';
import type { ClusterOptions } from '../client/cluster-options.ts';
import { podNamespace } from '../client/pod.ts';
import { checkConnection } from '../manager/assemble.ts';
import { snapshot, type Snapshot, type SnapshotOptions } from '../manager/snapshot.ts';
import type { Api } from '../writes/api.ts';
import { GuardedApi } from '../writes/guarded-api.ts';
import { Recent } from '../writes/recent.ts';
import { printable } from '../writes/text.ts';
import { connectionFlags } from './connection-flags.ts';
import { UsageError, type Completion, type Flag, type Flags } from './flags.ts';
import { onInterrupt, print } from './process.ts';

/** The cluster that kubectl's connection flags choose. */
export interface Connection {
  /** Obeys the command's signal. */
  api: Api;
  /** The context's namespace, else the pod's, else `default`. */
  namespace: string;
  /** For `startManager` and `connect`. */
  options: ClusterOptions;
  /** Lists each source once, so that a command can decide with a controller's own functions. */
  snapshot: (options: SnapshotOptions) => Promise<Snapshot>;
  /** Whether the caller may make such a request, as `kubectl auth can-i` tells. */
  allows: (request: Target) => Promise<boolean>;
}

/** What a command works with. */
export interface CommandContext {
  /** Rejects, in one line, if the cluster cannot be reached. */
  connect: () => Promise<Connection>;
  /** Aborts at the first Ctrl-C or SIGTERM. A second one ends the process. */
  signal: AbortSignal;
  /** A line of the result, on standard output. Pass users' text through `printable` or `table`. */
  print: (line: string) => void;
  /** A remark for the person, on standard error. */
  say: (line: string) => void;
  /** Asks on the terminal. It rejects unless the answer is yes, and also where there is no terminal. */
  confirm: (question: string) => Promise<void>;
}

/** What {@link defineCommand} takes. */
export interface CommandOptions<Values, Argument extends string, Optional extends string> {
  description: string;
  /** A description of each required argument, in their order. */
  args?: Record<Argument, string>;
  /** The same for those that may follow. */
  optionalArgs?: Record<Optional, string>;
  /** What a shell offers for an argument. */
  completes?: Partial<Record<NoInfer<Argument | Optional>, Completion>>;
  /** For `--help`: what follows the command's name, by what that does. */
  examples?: Record<string, string>;
  flags?: Flags<Values>;
  /** The command needs no cluster, and so refuses kubectl's connection flags. */
  offline?: boolean;
  /** Throw to fail with one line: a {@link UsageError} exits 2, and any other 1. */
  run: (
    values: Values & Record<Argument, string> & Partial<Record<Optional, string>>,
    context: CommandContext,
  ) => void | Promise<void>;
}

/** The result of {@link defineCommand}. */
export interface Command {
  readonly description: string;
  readonly args: readonly { name: string; description: string; required: boolean; completes?: Completion }[];
  readonly examples: Record<string, string>;
  readonly flags: Record<string, Flag<unknown>>;
  /** Those of kubectl's whose names the command has left free. */
  readonly connectionFlags: Record<string, Flag<unknown>>;
  readonly run: (program: string, values: object, cluster: ClusterOptions) => Promise<void>;
}

/** Commands under one word. */
export interface CommandGroup {
  readonly description: string;
  readonly commands: Record<string, Command | CommandGroup>;
}

/**
 * Describes a command that runs once with the caller's credentials, for `main`.
 *
 * @example
 * defineCommand({
 *   description: 'Lists the backups of a claim',
 *   args: { claim: 'name of the claim' },
 *   async run({ claim }, { connect, print }) {
 *     const { api, namespace } = await connect();
 *     const labels = { matchLabels: { claim } };
 *     for (const { metadata } of await api.list(Backup, { namespace, labels })) print(metadata.name);
 *   },
 * });
 */
export function defineCommand<
  Values = object,
  Argument extends string = never,
  Optional extends string = never,
>(options: CommandOptions<Values, Argument, Optional>): Command {
  const { description, args = {}, optionalArgs = {}, examples = {}, offline } = options;
  const completes: Partial<Record<string, Completion>> = options.completes ?? {};
  const flags = { ...options.flags } as Command['flags'];
  const letters = Object.values(flags).map(({ short }) => short);
  const free = Object.entries(offline ? {} : connectionFlags)
    .filter(([name]) => !(name in flags))
    .map(
      ([name, flag]) => [name, letters.includes(flag.short) ? { ...flag, short: undefined } : flag] as const,
    );
  return {
    description,
    examples,
    args: Object.entries<string>({ ...args, ...optionalArgs }).map(([name, description]) => ({
      name,
      description,
      required: name in args,
      completes: completes[name],
    })),
    flags,
    connectionFlags: Object.fromEntries(free),
    run: async (program, values, cluster) => {
      const signal = interruption();
      await options.run(values as Parameters<typeof options.run>[0], {
        signal,
        connect: () => connectAs(program, cluster, signal),
        print,
        say: (line) => process.stderr.write(`${printable(line)}\n`),
        confirm: (question) => confirm(question, signal),
      });
    },
  };
}

/** Picks the connection's flags out of all that were parsed. */
export function clusterOptionsIn(values: Record<string, unknown>, command: Command): ClusterOptions {
  return Object.fromEntries(Object.keys(command.connectionFlags).map((name) => [name, values[name]]));
}

export async function connectAs(
  fieldManager: string,
  options: ClusterOptions,
  signal: AbortSignal,
): Promise<Connection> {
  const client = new Client(options);
  await checkConnection(client, signal);
  return {
    options,
    api: new GuardedApi({ client, fieldManager, signal, noOps: new Recent() }),
    namespace: client.namespace ?? podNamespace() ?? 'default',
    snapshot: (what) => snapshot(client, what, signal),
    allows: (request) => client.allows(request, signal),
  };
}

function interruption(): AbortSignal {
  const interrupted = new AbortController();
  setMaxListeners(0, interrupted.signal);
  onInterrupt(() => {
    interrupted.abort(new Error('Interrupted'));
  });
  return interrupted.signal;
}

async function confirm(question: string, signal: AbortSignal): Promise<void> {
  if (!process.stdin.isTTY) throw new UsageError('There is no terminal to ask on. Pass --yes to go ahead');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D close the prompt without an answer.
  const closed = once(terminal, 'close').then(() => '');
  const asked = terminal.question(`${printable(question)} [y/N] `, { signal }).catch(() => '');
  const answer = await Promise.race([asked, closed]);
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new Error('Not confirmed');
}
