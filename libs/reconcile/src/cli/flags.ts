import { InvalidArgumentError, Option, type Command } from 'commander';
import { messageOf } from '../client/errors.ts';

/** A flag of your own. Its name is its key in kebab case, and a boolean default makes it a switch. */
export interface Flag<Value> {
  description: string;
  default: Value;
  /** Throw to refuse a value. `previous` lets a flag repeat. Default: the text as it is. */
  parse?: (text: string, previous: Value) => Value;
  /** What `--help` shows for the value. */
  placeholder?: string;
}

/** A {@link Flag} for each value. */
export type Flags<Values> = { [Name in keyof Values]: Flag<Values[Name]> };

export function spelling(name: string): string {
  return `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}

export function addFlags(command: Command, flags: Record<string, Flag<unknown>>): void {
  for (const [name, { description, default: value, parse, placeholder = 'value' }] of Object.entries(flags)) {
    if (typeof value === 'boolean') {
      command.addOption(new Option(spelling(name), description).default(value));
      command.addOption(new Option(spelling(name).replace('--', '--no-')).hideHelp());
      continue;
    }
    const option = new Option(`${spelling(name)} <${placeholder}>`, description).default(value);
    command.addOption(parse ? option.argParser(refusing(parse)) : option);
  }
}

/** Go's flags take `--switch=true` and `--switch=false`, which commander spells `--switch` and `--no-switch`. */
export function respellSwitches(args: readonly string[], switches: ReadonlySet<string>): string[] {
  return args.map((arg) => {
    const [, flag = '', value = ''] = /^(--[^=]+)=(.*)$/.exec(arg) ?? [];
    if (!switches.has(flag)) return arg;
    if (/^(true|t|1)$/i.test(value)) return flag;
    if (/^(false|f|0)$/i.test(value)) return flag.replace('--', '--no-');
    throw new InvalidArgumentError(`${flag} takes true or false, not "${value}"`);
  });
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
