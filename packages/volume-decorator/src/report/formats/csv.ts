import { printable } from '@stowage/reconcile';
import { stringify } from 'csv-stringify/sync';
import type { Finding, Reference } from '../../api.ts';
import { percentOfBytes, percentOfInodes } from '../../decisions/percent.ts';
import { sentenceOf } from '../../findings/finding.ts';
import type { ClaimEntry, Located, Report, Review, VolumeEntry } from '../report.ts';
import { totalsOf, type Grouping } from '../totals.ts';
import { labelsOf } from './words.ts';

const COLUMNS = [
  ...[
    'kind',
    'namespace',
    'name',
    'state',
    'storageClass',
    'capacityBytes',
    'creationTimestamp',
    'idleSince',
  ],
  ...['usedBytes', 'usedPercent', 'inodesPercent', 'usageTime', 'usageReason'],
  ...['workloads', 'nodes', 'lastUsedBy', 'findings', 'volume', 'formerClaim', 'detail'],
  ...['labels', 'requestedBytes', 'severity', 'fullAt', 'growLimitBytes', 'freeable', 'whyNeeded'],
  ...['reclaimPolicy', 'disk', 'snapshots', 'helmRelease', 'helmKeeps'],
] as const;
const TOTAL_COLUMNS = [
  ...['group', 'claims', 'unclaimedVolumes', 'requestedBytes', 'usedBytes', 'measuredClaims'],
  ...['freeableBytes', 'quotaHeadroomBytes'],
];

type Row = Partial<Record<(typeof COLUMNS)[number], string | number | boolean>>;

/** One table of claims and unclaimed volumes, or of their totals. */
export function asCsv(report: Report, by?: Grouping): string {
  const { claims, volumes, otherFindings } = report;
  return by
    ? csvOf(TOTAL_COLUMNS, totalsOf(report, by))
    : csvOf(COLUMNS, [...claims.map(claimRow), ...volumes.map(volumeRow), ...otherFindings.map(findingRow)]);
}

/** No cell can run as a formula, or hold a control character. */
function csvOf(columns: readonly string[], rows: object[]): string {
  return stringify(rows, {
    columns,
    header: true,
    eof: false,
    escape_formulas: true,
    // A spreadsheet may trim a cell, and in many countries splits at semicolons.
    cast: {
      boolean: String,
      string: (text) =>
        printable(text)
          .trim()
          .replace(/;(?=[\s"]*[=+@-])/g, ";'"),
    },
  }).trimEnd();
}

function claimRow(entry: ClaimEntry): Row {
  const { claim, status, growLimitBytes } = entry;
  const { namespace, name, creationTimestamp } = claim.metadata;
  const { usage, totals } = status;
  return {
    ...{ kind: 'PersistentVolumeClaim', namespace, name, creationTimestamp },
    state: status.summary.state,
    storageClass: claim.className,
    capacityBytes: claim.capacityBytes,
    idleSince: status.idleSince,
    usedBytes: usage.usedBytes,
    usedPercent: percentOfBytes(usage),
    inodesPercent: percentOfInodes(usage),
    usageTime: usage.time,
    usageReason: usage.reason,
    workloads: listOf(status.workloads.map(nameOf), totals.workloads),
    nodes: listOf(status.mountedNodes, totals.mountedNodes),
    lastUsedBy: status.lastUsedBy && nameOf(status.lastUsedBy),
    volume: claim.volumeName,
    requestedBytes: claim.requestedBytes,
    fullAt: status.fullAt,
    growLimitBytes,
    ...findingCells(status.findings, status.move && `${status.move}.`),
    ...reviewCells(entry),
  };
}

function volumeRow(entry: VolumeEntry): Row {
  const { name, reason, storageClass, capacityBytes, creationTimestamp, formerClaim } = entry;
  return {
    ...{ kind: 'PersistentVolume', name, storageClass, capacityBytes, creationTimestamp, formerClaim },
    ...{ state: reason, idleSince: entry.unclaimedSince },
    ...findingCells(entry.findings, entry.detail),
    ...reviewCells(entry),
  };
}

function findingRow(finding: Located): Row {
  return { kind: finding.kind, namespace: finding.namespace, name: finding.name, ...findingCells([finding]) };
}

function findingCells(findings: readonly Finding[], detail?: string): Row {
  return {
    findings: findings.map(({ reason }) => reason).join(' '),
    severity: findings[0]?.severity,
    detail: [detail ?? [], findings.map(sentenceOf)].flat().join(' '),
  };
}

function reviewCells({
  labels,
  snapshots,
  freeable,
  whyNeeded,
  reclaimPolicy,
  disk,
  helmRelease,
  helmKeeps,
}: Review): Row {
  return {
    ...{ freeable, whyNeeded, reclaimPolicy, disk, helmRelease, helmKeeps },
    labels: labelsOf({ labels }).join(','),
    snapshots: snapshots?.length,
  };
}

function nameOf({ kind, name }: Reference): string {
  return `${kind}/${name}`;
}

function listOf(names: readonly string[], total: number): string {
  return [...names, ...(total > names.length ? [`+${total - names.length}`] : [])].join(' ');
}
