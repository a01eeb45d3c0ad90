import type { Command as Parser } from 'commander';
import { clusterOptionsIn, type Command, type CommandGroup } from './command.ts';
import { addFlags, checkRequired } from './flags.ts';

/** Makes the parser run a command, or choose among a group's. */
export function wireCommands(parser: Parser, program: string, node: Command | CommandGroup): void {
  parser.description(node.description).addHelpText('after', ({ command }) => {
    const examples = examplesOf(node, pathOf(command));
    return examples.length > 0 ? `\nExamples:\n${examples.join('\n\n')}` : '';
  });
  if ('commands' in node) {
    // Without a command no flag is known, and the help, which lists the commands, is the better complaint.
    parser.allowUnknownOption();
    for (const [word, child] of Object.entries(node.commands))
      wireCommands(parser.command(word), program, child);
    return;
  }
  addFlags(parser, node.flags);
  addFlags(parser, node.connectionFlags, 'Connection, as for kubectl:');
  for (const { name, description, required } of node.args)
    parser.argument(required ? `<${name}>` : `[${name}]`, description);
  parser.action(() => {
    checkRequired(parser, node.flags);
    const args = node.args.map(({ name }, i) => [name, parser.args[i]] as const);
    return node.run(
      program,
      { ...parser.opts(), ...Object.fromEntries(args) },
      clusterOptionsIn(parser.opts(), node),
    );
  });
}

/** A group shows the first of each of its commands. */
function examplesOf(node: Command | CommandGroup, path: string): string[] {
  if (!('commands' in node))
    return Object.entries(node.examples).map(([what, args]) => `  # ${what}\n  ${path} ${args}`.trimEnd());
  return Object.entries(node.commands).flatMap(([word, child]) =>
    examplesOf(child, `${path} ${word}`).slice(0, 'commands' in child ? undefined : 1),
  );
}

function pathOf(parser: Parser): string {
  return parser.parent ? `${pathOf(parser.parent)} ${parser.name()}` : parser.name();
}
