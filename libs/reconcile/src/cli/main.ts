import { Command, CommanderError, InvalidArgumentError } from 'commander';
import { messageOf } from '../client/errors.ts';
import type { Kind } from '../kinds/kind.ts';
import type { Ref } from '../kinds/object.ts';
import { printable } from '../writes/text.ts';
import { printCrds, printRbac, run } from './actions.ts';
import type { CommonValues } from './common-flags.ts';
import { addFlags, respellSwitches, spelling, type Flag } from './flags.ts';
import type { Service } from './service.ts';

/** What {@link main} takes: one `service`, or several `modes`, which become subcommands. */
export type Program = {
  /** The command's name, and its name in the cluster: field manager, Events, roles and Lease. */
  name: string;
  version: string;
  /** What `crds` prints. */
  crds: readonly Kind[];
} & ({ service: Service } | { description: string; modes: Record<string, Service> });

const serviceAccountFlag: Flag<unknown> = {
  description: 'also print bindings for this service account',
  placeholder: 'namespace/name',
  default: undefined,
  parse: (text): Required<Ref> => {
    const [, namespace, name] = /^([^/]+)\/([^/]+)$/.exec(text) ?? [];
    if (!namespace || !name) throw new RangeError('Expected NAMESPACE/NAME.');
    return { namespace, name };
  },
};

/**
 * The whole of an operator's `main.ts`: flags, logs, signals, and the `crds` and `rbac` commands.
 * It ends the process: with 0, with 1 after a failure, or with 2 after wrong usage.
 *
 * @example
 * await main({ name: 'backup-operator', version: '1.0.0', crds: [Backup], service });
 */
export async function main(program: Program): Promise<never> {
  // A reader such as `head` may leave early.
  process.stdout.on('error', () => process.exit());
  try {
    await commandFor(program).parseAsync(respellSwitches(process.argv.slice(2), switchesOf(program)), {
      from: 'user',
    });
  } catch (error) {
    const alreadyPrinted = error instanceof CommanderError && !(error instanceof InvalidArgumentError);
    if (!alreadyPrinted)
      process.stderr.write(
        `${program.name}: ${printable(
          messageOf(error)
            .trim()
            .replace(/\s*\n\s*/g, ' '),
        )}\n`,
      );
    process.exitCode = error instanceof CommanderError ? (error.exitCode === 0 ? 0 : 2) : 1;
  }
  // A reconciler that ignored its signal must not keep the process alive.
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write('', resolve))),
  );
  return process.exit();
}

function commandFor(program: Program): Command {
  const root = new Command(program.name)
    .version(program.version, '--version')
    .exitOverride()
    .helpCommand(false);
  root
    .command('crds')
    .description('print the CustomResourceDefinitions to install')
    .action(() => {
      printCrds(program.crds);
    });
  const rbac = root.command('rbac').description('print the permissions that are needed under the same flags');

  const wire = (service: Service, runs: Command, printsRbac: Command): void => {
    addFlags(runs.description(service.description), service.flags);
    runs.action((values: CommonValues) => run(service.operator(program.name, values), values));
    addFlags(printsRbac, { ...(runs === root ? {} : service.flags), serviceAccount: serviceAccountFlag });
    printsRbac.configureHelp({ showGlobalOptions: true }).action(() => {
      const values = printsRbac.optsWithGlobals<CommonValues & { serviceAccount?: Required<Ref> }>();
      printRbac(service.operator(program.name, values), values.serviceAccount);
    });
  };

  if ('service' in program) {
    wire(program.service, root, rbac);
    return root;
  }
  for (const [mode, service] of Object.entries(program.modes))
    wire(service, root.command(mode), rbac.command(mode));
  return root.description(program.description);
}

function switchesOf(program: Program): Set<string> {
  const services = 'service' in program ? [program.service] : Object.values(program.modes);
  const flags = services.flatMap((service) => Object.entries(service.flags));
  return new Set(
    flags.filter(([, flag]) => typeof flag.default === 'boolean').map(([name]) => spelling(name)),
  );
}
