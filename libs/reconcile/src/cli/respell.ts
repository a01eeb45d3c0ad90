import type { Command as Parser, Option } from 'commander';
import { UsageError } from './flags.ts';

/** Turns the spellings that Go programs and kubectl accept into those that commander does. */
export function respell(args: readonly string[], root: Parser): string[] {
  const options = optionsUnder(root);
  const find = (flag: string): Option | undefined =>
    options.find(({ long, short }) => flag === long || flag === short);
  const words: string[] = [];
  const rest: string[] = [];
  let parser = root;
  let valueFollows = false;
  for (const [i, arg] of args.entries()) {
    if (arg === '--' && !valueFollows) return [...words, ...rest, ...args.slice(i)];
    const subcommand = parser.commands.find((command) => command.name() === arg);
    if (valueFollows) rest.push(arg);
    // Subcommands go first, so that each flag reaches the one that must honour or refuse it.
    else if (subcommand) words.push((parser = subcommand).name());
    else rest.push(...withoutEquals(arg, find));
    valueFollows = !valueFollows && (find(arg)?.required ?? false);
  }
  return [...words, ...rest];
}

function optionsUnder(parser: Parser): Option[] {
  return [...parser.options, ...parser.commands.flatMap(optionsUnder)];
}

/** `--switch=true`, `--switch=false` and `-n=value`. */
function withoutEquals(arg: string, find: (flag: string) => Option | undefined): string[] {
  const [, flag = '', value = ''] = /^(-[^=]+)=(.*)$/s.exec(arg) ?? [];
  const option = find(flag);
  if (!option?.long) return [arg];
  if (option.required) return [option.long, value];
  if (/^(true|t|1)$/i.test(value)) return [option.long];
  if (/^(false|f|0)$/i.test(value)) return [option.long.replace('--', '--no-')];
  throw new UsageError(`${flag} takes true or false, not "${value}"`);
}
