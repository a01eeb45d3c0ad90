import { clipped, printable, someOf } from '@stowage/reconcile';

const MAX_NAMES = 3;
/** Kubernetes limits the names of objects, but not the fields that refer to them. */
const MAX_NAME_BYTES = 253;

export function short(name: string): string {
  return clipped(name, MAX_NAME_BYTES);
}

/** `pod a`, `pods a, b`, or `pods a, b, c and 7 more`. */
export function some(noun: string, names: readonly string[]): string {
  return `${noun}${names.length === 1 ? '' : 's'} ${someOf(names.map(short), MAX_NAMES)}`;
}

/** `a`, `a +7`, or `<none>`: a cell of a table. */
export function cell([first = '<none>', ...others]: readonly string[]): string {
  return printable(others.length > 0 ? `${first} +${others.length}` : first);
}

/** `2026-01-22 14:00 UTC` */
export function minuteOf(time: string): string {
  return `${time.slice(0, 16).replace('T', ' ')} UTC`;
}
