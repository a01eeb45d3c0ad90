import { InvalidArgumentError, Option, type Command } from 'commander';
import { messageOf } from '../client/errors.ts';
import type { Kind } from '../kinds/kind.ts';

/** What a shell offers for a value: these words, the names of this kind's objects, or those of each kind after its prefix. */
export type Completion = readonly string[] | Kind | { prefixed: Record<string, Kind> };

/** A flag of your own. Its name is its key in kebab case, and a boolean default makes it a switch. */
export interface Flag<Value> {
  description: string;
  default: Value;
  /** Throw to refuse a value. `previous` lets a flag repeat. Default: the text as it is. */
  parse?: (text: string, previous: Value) => Value;
  /** What `--help` shows for the value. */
  placeholder?: string;
  /** What `--help` shows for the default. Default: its JSON. */
  defaultText?: string;
  completes?: Completion;
  /** One letter, such as `o` for `-o`. */
  short?: string;
  /** The program does not run without it. `rbac` uses the default. */
  required?: boolean;
}

/** The command line is wrong in a way that no single flag shows. The process exits 2. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** A {@link Flag} for each value. */
export type Flags<Values> = { [Name in keyof Values]: Flag<Values[Name]> };

export function spelling(name: string): string {
  return `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}

/** Call it in the command's action. Commander's own check is satisfied by a default. */
export function checkRequired(command: Command, flags: Record<string, Flag<unknown>>): void {
  const missing = Object.keys(flags).filter(
    (name) => flags[name]?.required && command.getOptionValueSource(name) !== 'cli',
  );
  if (missing.length > 0) throw new UsageError(`Missing ${missing.map(spelling).join(', ')}`);
}

export function addFlags(command: Command, flags: Record<string, Flag<unknown>>, heading = 'Options:'): void {
  for (const [name, flag] of Object.entries(flags)) {
    const { description, default: value, parse, placeholder = 'value', short } = flag;
    const names = short ? `-${short}, ${spelling(name)}` : spelling(name);
    if (typeof value === 'boolean') {
      command.addOption(new Option(names, description).default(value).helpGroup(heading));
      command.addOption(new Option(spelling(name).replace('--', '--no-')).hideHelp());
      continue;
    }
    const option = new Option(`${names} <${placeholder}>`, description)
      .helpGroup(heading)
      .default(value, flag.required ? 'none; required' : flag.defaultText);
    command.addOption(parse ? option.argParser(refusing(parse)) : option);
  }
}

function refusing(
  parse: (text: string, previous: unknown) => unknown,
): (text: string, previous: unknown) => unknown {
  return (text, previous) => {
    try {
      return parse(text, previous);
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  };
}
