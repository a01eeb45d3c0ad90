import { Command as Parser, CommanderError } from 'commander';
import { messageOf } from '../client/errors.ts';
import type { Kind } from '../kinds/kind.ts';
import type { Ref } from '../kinds/object.ts';
import { printable } from '../writes/text.ts';
import { printCrds, printRbac, run } from './actions.ts';
import type { Command, CommandGroup } from './command.ts';
import type { CommonValues } from './common-flags.ts';
import { complete } from './completion.ts';
import { addFlags, checkRequired, UsageError, type Flag } from './flags.ts';
import { objectRef } from './parsers.ts';
import { print } from './process.ts';
import { respell } from './respell.ts';
import type { ServiceDefinition } from './service.ts';
import { wireCommands } from './wire-commands.ts';

type Operating = {
  /** What `crds` prints. */
  crds: readonly Kind[];
  /** Further subcommands, which run once. */
  commands?: CommandGroup['commands'];
} & ({ service: ServiceDefinition } | { description: string; modes: Record<string, ServiceDefinition> });

/**
 * What {@link main} takes: one `service`; or several `modes`, which become subcommands; or, for a kubectl plugin
 * say, a lone `command` or a tree of `commands`.
 */
export type Program = {
  /** The command's name, and its name in the cluster: field manager, Events, roles and Lease. */
  name: string;
  version: string;
} & (Operating | CommandGroup | { command: Command });

const serviceAccountFlag: Flag<unknown> = {
  description: 'also print bindings for this service account',
  placeholder: 'namespace/name',
  default: undefined,
  parse: objectRef,
};

/**
 * The whole of an operator's `main.ts`: flags, logs, signals, and the `crds` and `rbac` commands.
 * It ends the process: with 0, with 1 after a failure, or with 2 after wrong usage.
 *
 * @example
 * await main({ name: 'backup-operator', version: '1.0.0', crds: [Backup], service });
 */
export async function main(program: Program): Promise<never> {
  const { name, version } = program;
  // A reader such as `head` may leave early, but output that is lost otherwise must not pass for success.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    process.exit(error.code === 'EPIPE' ? process.exitCode : printError(name, error));
  });
  try {
    const root = new Parser(name.replace(/^kubectl-/, 'kubectl ')).version(version, '--version');
    root.exitOverride().helpCommand(false).enablePositionalOptions();
    // Both hold for every subcommand. The parser's own refusal would not name the word.
    root.allowExcessArguments().hook('preAction', refuseExcess);
    const args = process.argv.slice(2);
    const commands = 'crds' in program ? undefined : 'command' in program ? program.command : program;
    if ('crds' in program) wireOperator(root, name, program);
    if (commands) wireCommands(root, name, commands);
    if (commands && args[0] === '__complete') (await complete(commands, args.slice(1))).forEach(print);
    else await root.parseAsync(respell(args, root), { from: 'user' });
  } catch (error) {
    process.exitCode = printError(name, error);
  }
  // A reconciler that ignored its signal must not keep the process alive.
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write('', resolve))),
  );
  return process.exit();
}

function refuseExcess(_: Parser, { args, registeredArguments }: Parser): void {
  const excess = args[registeredArguments.length];
  if (excess !== undefined) throw new UsageError(`Unexpected argument "${excess}". See --help`);
}

/** Returns the exit status. */
function printError(name: string, error: unknown): number {
  // The parser prints its own errors.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const line = messageOf(error)
    .trim()
    .replace(/\s*\n\s*/g, ' ');
  process.stderr.write(`${name}: ${printable(line)}\n`);
  return error instanceof UsageError ? 2 : 1;
}

function wireOperator(root: Parser, name: string, program: Operating): void {
  const wireService = (runs: Parser, printsRbac: Parser, service: ServiceDefinition): void => {
    addFlags(runs.description(service.description), service.flags);
    runs.action(async (values: CommonValues) => {
      checkRequired(runs, service.flags);
      await service.prepare(values);
      await run(service.operator(name, values), values);
    });
    addFlags(printsRbac, { ...service.flags, serviceAccount: serviceAccountFlag });
    printsRbac.action((values: CommonValues & { serviceAccount?: Required<Ref> }) => {
      printRbac(service.operator(name, values), values.serviceAccount);
    });
  };

  root
    .command('crds')
    .description('print the CustomResourceDefinitions to install')
    .action(() => {
      printCrds(program.crds);
    });
  const rbac = root.command('rbac').description('print the permissions that are needed under the same flags');
  if ('service' in program) wireService(root, rbac, program.service);
  else {
    // Without a mode no flag is known, and the help, which lists the modes, is the better complaint.
    for (const parser of [root.description(program.description), rbac]) parser.allowUnknownOption();
    for (const [mode, service] of Object.entries(program.modes))
      wireService(root.command(mode), rbac.command(mode), service);
  }
  for (const [word, command] of Object.entries(program.commands ?? {}))
    wireCommands(root.command(word), name, command);
}
