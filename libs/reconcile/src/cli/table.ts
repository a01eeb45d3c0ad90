import width from 'fast-string-width';
import { printable } from '../writes/text.ts';

const GAP = 3;

/** Rows as lines, in columns as kubectl prints them. Wide characters line up, and control characters are escaped. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells)
    for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, width(cell));
  const padded = (cell: string, i: number): string => cell + ' '.repeat((widths[i] ?? 0) - width(cell) + GAP);
  return cells.map((row) => row.map(padded).join('').trimEnd());
}
