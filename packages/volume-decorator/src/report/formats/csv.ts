import { printable } from '@stowage/reconcile';
import { stringify } from 'csv-stringify/sync';
import type { Reference } from '../../api.ts';
import { percentOfBytes, percentOfInodes } from '../../decisions/fullness.ts';
import type { ClaimEntry, Report, VolumeEntry } from '../report.ts';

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
] as const;

type Row = Partial<Record<(typeof COLUMNS)[number], string | number>>;

/** One table of claims and unclaimed volumes. No cell can run as a formula, or hold a control character. */
export function asCsv({ claims, volumes }: Report): string {
  return stringify([...claims.map(claimRow), ...volumes.map(volumeRow)], {
    columns: COLUMNS,
    header: true,
    eof: false,
    escape_formulas: true,
    // A spreadsheet may trim a cell, and in many countries splits at semicolons.
    cast: {
      string: (text) =>
        printable(text)
          .trim()
          .replace(/;(?=[\s"]*[=+@-])/g, ";'"),
    },
  }).trimEnd();
}

function claimRow({ claim, status }: ClaimEntry): Row {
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
    findings: status.findings.map(({ reason }) => reason).join(' '),
    volume: claim.volumeName,
    detail: [
      ...(status.move ? [`${status.move}.`] : []),
      ...status.findings.map(({ message }) => message),
    ].join(' '),
  };
}

function volumeRow({ reason, unclaimedSince, ...fields }: VolumeEntry): Row {
  return { kind: 'PersistentVolume', state: reason, idleSince: unclaimedSince, ...fields };
}

function nameOf({ kind, name }: Reference): string {
  return `${kind}/${name}`;
}

function listOf(names: readonly string[], total: number): string {
  return [...names, ...(total > names.length ? [`+${total - names.length}`] : [])].join(' ');
}
