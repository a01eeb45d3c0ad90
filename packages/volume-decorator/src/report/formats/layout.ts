import { printable } from '@stowage/reconcile';
import widthOf from 'fast-string-width';

const GAP = '  ';
const ELLIPSIS = '…';
const SHORTEST = 8;
const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };

export type Style = keyof typeof CODES;
export type Cell = string | { text: string; style: Style | undefined };

/** Where text is printed. */
export interface Page {
  columns: number;
  colour: boolean;
}

export interface Column<Row> {
  title: string;
  cell: (row: Row) => Cell;
  right?: boolean;
  /** The column may be cut to fit the page. One with twice the weight keeps twice the width. */
  weight?: number;
}

/** All text passes through here, so that none but our own styles reach the terminal. */
export function paint(text: string, style: Style | undefined, { colour }: Page): string {
  const safe = printable(text);
  return colour && style && safe ? `\u001b[${CODES[style]}m${safe}\u001b[0m` : safe;
}

export function tableOf<Row>(columns: readonly Column<Row>[], rows: readonly Row[], page: Page): string[] {
  const grid = [
    columns.map(({ title }): Cell => ({ text: title, style: 'bold' })),
    ...rows.map((row) => columns.map(({ cell }) => cell(row))),
  ].map((cells) => cells.map(measured));
  const natural = columns.map((_, i) =>
    grid.reduce((widest, cells) => Math.max(widest, cells[i]?.width ?? 0), 0),
  );
  const widths = fitted(natural, columns, page.columns - GAP.length * (columns.length - 1));

  return grid.map((cells) =>
    cells
      .map((cell, i) => {
        const room = widths[i] ?? 0;
        const { text, width } = cell.width > room ? shortened(cell.text, room) : cell;
        const [painted, padding] = [paint(text, cell.style, page), ' '.repeat(room - width)];
        return columns[i]?.right ? padding + painted : painted + padding;
      })
      .join(GAP)
      .trimEnd(),
  );
}

/** Breaks text between words, and within one only if it is longer than a line. */
export function wrapped(text: string, columns: number): string[] {
  const lines: string[] = [];
  let line = '';
  const add = (piece: string, joint: string): void => {
    if (line && widthOf(line + joint + piece) > columns) {
      lines.push(line);
      line = '';
    }
    line += (line && joint) + piece;
  };
  for (const word of printable(text).split(' ')) {
    const pieces = widthOf(word) > columns ? Array.from(word) : [word];
    pieces.forEach((piece, i) => add(piece, i === 0 ? ' ' : ''));
  }
  return [...lines, line];
}

function measured(cell: Cell): { text: string; style: Style | undefined; width: number } {
  const { text, style } = typeof cell === 'string' ? { text: cell, style: undefined } : cell;
  const safe = printable(text);
  return { text: safe, style, width: widthOf(safe) };
}

/** Takes from the column that is widest for its weight, until all fit or none can give. */
function fitted(natural: readonly number[], columns: readonly { weight?: number }[], room: number): number[] {
  const widths = [...natural];
  for (let excess = widths.reduce((a, b) => a + b) - room; excess > 0; excess--) {
    const slack = columns.map(({ weight }, i) => {
      const width = widths[i] ?? 0;
      return weight && width > SHORTEST ? width / weight : 0;
    });
    const most = Math.max(...slack);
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
