import { sizeText } from '@stowage/kubelet-stats';
import { keyOf, paint, printable, table, type Style } from '@stowage/reconcile';
import { wrapAnsi } from 'fast-wrap-ansi';
import { NOT_MOUNTED } from '../../decisions/usage.ts';
import { WHY_KEPT } from '../../facts/unclaimed.ts';
import { unusedBytes, type Report } from '../report.ts';
import { claimColumns, volumeColumns, type Column } from './columns.ts';

/** Longer lines of prose are hard to read, however wide the terminal. */
const PROSE = { widest: 100, narrowest: 20 };

export interface TextOptions {
  columns: number;
  colour: boolean;
  /** More columns, and none of them cut. */
  wide: boolean;
}

export function asText(report: Report, options: TextOptions): string {
  return [claims, moves, findings, volumes, total, notes]
    .map((section) => section(report, options).join('\n'))
    .filter(Boolean)
    .join('\n\n');
}

function claims(report: Report, page: TextOptions): string[] {
  if (report.claims.length === 0)
    return prose(`No claims found${report.namespace ? ` in namespace ${report.namespace}` : ''}.`, page);
  const statuses = report.claims.map(({ status }) => status);
  const usages = statuses.map(({ usage }) => usage);
  const reasons = new Map(usages.flatMap(({ reason, message }) => (reason ? [[reason, message]] : [])));
  reasons.delete(NOT_MOUNTED.reason ?? '');
  return [
    ...tableOf(claimColumns(report, page.wide), report.claims, page),
    ...legend(page, [
      usages.some(({ reason, time }) => reason && time) && '* is the last sample that the controller stored.',
      statuses.some(({ use, idleSince }) => use !== 'InUse' && !idleSince) &&
        '? is unknown: neither the controller nor Kubernetes has recorded since when.',
      ...[...reasons].map(([reason, message = '']) => `${reason}: ${message}`),
    ]),
  ];
}

function moves(report: Report, page: TextOptions): string[] {
  const lines = report.moves.flatMap(({ claim, phase, oldVolume, message }) => [
    ...prose(`${keyOf(claim)}: ${phase}, from volume ${oldVolume}`, page),
    ...prose(`${message}.`, page, undefined, '  '),
  ]);
  return lines.length > 0 ? [paint('MOVES', 'bold', page), ...lines] : [];
}

function findings({ claims }: Report, page: TextOptions): string[] {
  const lines = claims.flatMap(({ claim, status }) =>
    status.findings.flatMap(({ reason, message }) => [
      ...prose(`${keyOf(claim.metadata)}: ${reason}`, page, 'red'),
      ...prose(message, page, undefined, '  '),
    ]),
  );
  return lines.length > 0 ? [paint('FINDINGS', 'bold', page), ...lines] : [];
}

function volumes(report: Report, page: TextOptions): string[] {
  if (report.volumes.length === 0) return [];
  const reasons = new Set(report.volumes.map(({ reason }) => reason));
  return [
    ...tableOf(volumeColumns(report, page.wide), report.volumes, page),
    ...legend(
      page,
      [...reasons].map((reason) => `${reason}: ${WHY_KEPT[reason]}`),
    ),
  ];
}

function total(report: Report, page: TextOptions): string[] {
  if (report.claims.length + report.volumes.length === 0) return [];
  const { total, idle, leftover, unreferenced, unclaimed } = unusedBytes(report);
  const parts = Object.entries({
    Idle: idle,
    Leftover: leftover,
    Unreferenced: unreferenced,
    'without a claim': unclaimed,
  })
    .filter(([, bytes]) => bytes > 0)
    .map(([what, bytes]) => `${sizeText(bytes)} ${what}`);
  return prose(
    `Unused capacity: ${total > 0 ? `${sizeText(total)} (${parts.join(', ')})` : 'none'}`,
    page,
    'bold',
  );
}

function notes(report: Report, page: TextOptions): string[] {
  return report.notes.flatMap((note) => prose(note, page, 'yellow'));
}

function legend(page: TextOptions, entries: (string | false)[]): string[] {
  return entries.flatMap((entry) => (entry ? prose(entry, page, 'dim', '  ', '    ') : []));
}

function prose(text: string, page: TextOptions, style?: Style, indent = '', hanging = indent): string[] {
  const columns = Math.max(Math.min(page.columns, PROSE.widest), PROSE.narrowest) - hanging.length;
  return wrapAnsi(printable(text), columns, { hard: true })
    .split('\n')
    .map((line, i) => (i === 0 ? indent : hanging) + paint(line, style, page));
}

function tableOf<Row>(columns: readonly Column<Row>[], rows: readonly Row[], page: TextOptions): string[] {
  const titles = columns.map(({ title }) => ({ text: title, style: 'bold' as const }));
  const cells = rows.map((row) => columns.map(({ cell }) => cell(row)));
  return table([titles, ...cells], {
    columns,
    gap: 2,
    colour: page.colour,
    width: page.wide ? Infinity : page.columns,
  });
}
