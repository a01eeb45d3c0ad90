import widthOf from 'fast-string-width';
import { styleText } from 'node:util';
import { clipped, printable } from '../writes/text.ts';

const ELLIPSIS = '…';
const MIN_WIDTH = 8;
/** Twice the longest name. Each row is padded to a column's widest cell, and some fields have no limit. */
const MAX_CELL_BYTES = 512;

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow';
export type Cell = string | { text: string; style: Style | undefined };

/** How {@link table} lays rows out. The default is kubectl's way. */
export interface TableOptions {
  /** A column with a weight may be cut to fit `width`. One with twice the weight keeps twice the width. */
  columns?: readonly { right?: boolean; weight?: number }[];
  width?: number;
  gap?: number;
  colour?: boolean;
}

/** Escapes control characters, so that none but our own styles reach the terminal. */
export function paint(text: string, style: Style | undefined, { colour }: { colour?: boolean }): string {
  const safe = printable(text);
  return colour && style && safe ? styleText(style, safe, { validateStream: false }) : safe;
}

/** Rows as lines, in columns. Wide characters line up, and control characters are escaped. */
export function table(rows: readonly (readonly Cell[])[], options: TableOptions = {}): string[] {
  const { columns = [], width = Infinity, gap = 3 } = options;
  const grid = rows.map((cells) => cells.map((cell, i) => measured(cell, i === cells.length - 1)));
  const natural: number[] = [];
  for (const cells of grid)
    for (const [i, cell] of cells.entries()) natural[i] = Math.max(natural[i] ?? 0, cell.width);
  const widths = fitted(natural, columns, width - gap * (natural.length - 1));

  return grid.map((cells) =>
    cells
      .map((cell, i) => {
        const room = widths[i] ?? 0;
        const { text, width } = cell.width > room ? shortened(cell.text, room) : cell;
        const [painted, padding] = [paint(text, cell.style, options), ' '.repeat(room - width)];
        return columns[i]?.right ? padding + painted : painted + padding;
      })
      .join(' '.repeat(gap))
      .trimEnd(),
  );
}

/** A last cell widens no other line, and may be a long message that ends in its remedy. */
function measured(cell: Cell, isLast: boolean): { text: string; style: Style | undefined; width: number } {
  const { text, style } = typeof cell === 'string' ? { text: cell, style: undefined } : cell;
  const safe = printable(isLast ? text : clipped(text, MAX_CELL_BYTES));
  return { text: safe, style, width: widthOf(safe) };
}

/** Takes from the column that is widest for its weight, until all fit or none can give. */
function fitted(natural: readonly number[], columns: readonly { weight?: number }[], room: number): number[] {
  const widths = [...natural];
  for (let excess = widths.reduce((a, b) => a + b, 0) - room; excess > 0; excess--) {
    const slack = columns.map(({ weight }, i) => {
      const width = widths[i] ?? 0;
      return weight && width > MIN_WIDTH ? width / weight : 0;
    });
    const most = Math.max(0, ...slack);
    if (most === 0) break;
    const i = slack.indexOf(most);
    widths[i] = (widths[i] ?? 0) - 1;
  }
  return widths;
}

/** Cuts out the middle, since generated names differ at their end. */
function shortened(whole: string, room: number): { text: string; width: number } {
  const characters = Array.from(whole);
  for (let kept = Math.min(room, characters.length) - 1; ; kept--) {
    const [head, tail] = [Math.ceil(kept / 2), Math.floor(kept / 2)];
    const text =
      characters.slice(0, head).join('') + ELLIPSIS + characters.slice(characters.length - tail).join('');
    const width = widthOf(text);
    if (width <= room) return { text, width };
  }
}
