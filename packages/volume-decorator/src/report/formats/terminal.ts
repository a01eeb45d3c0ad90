// How text is laid out for a terminal.
import { paint, printable, table, type Style } from '@stowage/reconcile';
import { wrapAnsi } from 'fast-wrap-ansi';
import type { Column } from './columns.ts';

/** Longer lines of prose are hard to read, however wide the terminal. */
const PROSE = { widest: 100, narrowest: 20 };

export interface TextOptions {
  columns: number;
  colour: boolean;
  /** More columns, and none of them cut. */
  wide: boolean;
}

export function paragraphs(...sections: readonly string[][]): string {
  return sections
    .map((lines) => lines.join('\n'))
    .filter(Boolean)
    .join('\n\n');
}

export function legend(page: TextOptions, entries: (string | false)[]): string[] {
  return entries.flatMap((entry) => (entry ? prose(entry, page, 'dim', '  ', '    ') : []));
}

export function prose(
  text: string,
  page: TextOptions,
  style?: Style,
  indent = '',
  hanging = indent,
): string[] {
  const columns = Math.max(Math.min(page.columns, PROSE.widest), PROSE.narrowest) - hanging.length;
  return wrapAnsi(printable(text), columns, { hard: true })
    .split('\n')
    .map((line, i) => (i === 0 ? indent : hanging) + paint(line, style, page));
}

export function tableOf<Row>(
  columns: readonly Column<Row>[],
  rows: readonly Row[],
  page: TextOptions,
): string[] {
  const titles = columns.map(({ title }) => ({ text: title, style: 'bold' as const }));
  const cells = rows.map((row) => columns.map(({ cell }) => cell(row)));
  return table([titles, ...cells], {
    columns,
    gap: 2,
    colour: page.colour,
    width: page.wide ? Infinity : page.columns,
  });
}
