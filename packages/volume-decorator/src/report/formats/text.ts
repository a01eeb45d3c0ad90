import { keyOf, paint, printable, type Style } from '@stowage/reconcile';
import type { Severity } from '../../api.ts';
import { NOT_MOUNTED } from '../../decisions/usage.ts';
import { WHY_KEPT } from '../../facts/unclaimed.ts';
import { findingsIn, type Report } from '../report.ts';
import { totalsOf, type Grouping } from '../totals.ts';
import { claimColumns, freeableColumns, totalColumns, volumeColumns } from './columns.ts';
import { legend, paragraphs, prose, tableOf, type TextOptions } from './terminal.ts';
import { freeableIn, freeableText, subjectOf } from './words.ts';

const STYLES: Record<Severity, Style> = { critical: 'red', warning: 'yellow', info: 'bold' };

export function asText(report: Report, page: TextOptions): string {
  return paragraphs(
    ...[claims, moves, findings, volumes, freeable, total, notes].map((section) => section(report, page)),
  );
}

export function totalsAsText(report: Report, by: Grouping, page: TextOptions): string {
  const totals = totalsOf(report, by);
  if (totals.length === 0) return asText(report, page);
  const isPartial = totals.some(({ claims, measuredClaims }) => measuredClaims < claims);
  const hints = legend(page, [
    totals.some(({ unclaimedVolumes }) => unclaimedVolumes > 0) &&
      'REQUESTED includes the UNCLAIMED volumes.',
    isPartial && 'USED is that of the MEASURED claims alone.',
  ]);
  return paragraphs(
    [...tableOf(totalColumns(by), totals, page), ...hints],
    total(report, page),
    notes(report, page),
  );
}

export function previewAsText(report: Report, page: TextOptions): string {
  const lines = findings(report, page);
  const none = prose('Nothing about storage stands in the way of these manifests.', page);
  return paragraphs(lines.length > 0 ? lines : none, notes(report, page));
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

export function findings(report: Report, page: TextOptions): string[] {
  const lines = findingsIn(report).flatMap((finding) => [
    ...prose(
      `${subjectOf(finding)}: ${finding.reason} (${finding.severity})`,
      page,
      STYLES[finding.severity],
    ),
    ...prose(finding.message, page, undefined, '  '),
    // In one piece, to be copied.
    ...(finding.command ? [`    ${printable(finding.command)}`] : []),
  ]);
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

function freeable(report: Report, page: TextOptions): string[] {
  const rows = freeableIn(report);
  if (rows.length === 0) return [];
  const isAnyUncopied = report.volumes.some(({ freeable, reason }) => freeable && reason !== 'MigratedFrom');
  const flags = `${report.namespace ? `-n ${report.namespace}` : '-A'}${isAnyUncopied ? ' --released' : ''}`;
  return [
    ...tableOf(freeableColumns(report), rows, page),
    ...legend(page, [
      rows.some(({ isClaim }) => !isClaim) && `To erase a pv with its disk: kubectl stowage cleanup ${flags}`,
      rows.some(({ helmRelease }) => helmRelease) &&
        'A Helm release that still lists a claim makes it again, empty, at its next upgrade.',
    ]),
  ];
}

function total(report: Report, page: TextOptions): string[] {
  return report.claims.length + report.volumes.length > 0 ? prose(freeableText(report), page, 'bold') : [];
}

export function notes(report: Report, page: TextOptions): string[] {
  return report.notes.flatMap((note) => prose(note, page, 'yellow'));
}
