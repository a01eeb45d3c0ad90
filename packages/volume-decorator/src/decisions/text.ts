import { printable, someOf } from '@stowage/reconcile';

const MAX_NAMES = 3;

/** `pod a`, `pods a, b`, or `pods a, b, c and 7 more`. */
export function some(noun: string, names: readonly string[]): string {
  return `${noun}${names.length === 1 ? '' : 's'} ${someOf(names, MAX_NAMES)}`;
}

/** `a`, `a +7`, or `<none>`: a cell of a table. */
export function cell([first = '<none>', ...others]: readonly string[]): string {
  return printable(others.length > 0 ? `${first} +${others.length}` : first);
}
