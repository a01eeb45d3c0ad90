import type { Column } from '../columns.ts';
import { html, type Markup } from './markup.ts';

/** A column that a terminal has no counterpart for. */
export interface MarkupColumn<Row> extends Omit<Column<Row>, 'cell'> {
  markup: (row: Row) => Markup;
  className?: string;
}

type AnyColumn<Row> = Column<Row> | MarkupColumn<Row>;

export function tableOf<Row>(
  columns: readonly AnyColumn<Row>[],
  rows: readonly Row[],
  { hasFilter = true } = {},
): Markup | undefined {
  if (rows.length === 0) return undefined;
  const headers = columns.map(
    ({ title, right, measure }) =>
      html`<th class="${right && 'right'}" ${measure && 'data-measure'}>
        ${title && html`<button>${title}</button>`}
      </th>`,
  );
  return html`${hasFilter && html`<input type="search" placeholder="Filter" aria-label="Filter" /><output></output>`}
    <div class="scroll">
      <table>
        <thead>
          <tr>
            ${headers}
          </tr>
        </thead>
        <tbody>
          ${rows.map(
            (row) =>
              html`<tr>
                ${columns.map((column) => cellOf(column, row))}
              </tr>`,
          )}
        </tbody>
      </table>
    </div>`;
}

function cellOf<Row>(column: AnyColumn<Row>, row: Row): Markup {
  const value = column.measure && html` data-value="${column.measure(row)}"`;
  if ('markup' in column) return html`<td class="${column.className}" ${value}>${column.markup(row)}</td>`;
  const cell = column.cell(row);
  const { text, style } = typeof cell === 'string' ? { text: cell, style: undefined } : cell;
  const classes = [column.right && 'right', style].filter(Boolean).join(' ');
  // The space keeps a filter's word from matching across two cells.
  return html`<td${classes && html` class="${classes}"`}${value}>${text} </td>`;
}
