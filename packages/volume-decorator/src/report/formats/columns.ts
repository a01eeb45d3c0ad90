import { sizeText } from '@stowage/kubelet-stats';
import type { Cell, Style } from '@stowage/reconcile';
import type { Status } from '../../api.ts';
import { percentOfBytes, percentOfInodes } from '../../decisions/percent.ts';
import type { ClaimEntry, Report, VolumeEntry } from '../report.ts';
import { isNearlyFull } from '../select.ts';
import type { Grouping, Total } from '../totals.ts';
import { ageText, effectOf, helmOf, nameOf, secondsBetween, type Freeable } from './words.ts';

const BAR = 8;
const NONE: Cell = { text: '-', style: 'dim' };
const UNKNOWN: Cell = { text: '?', style: 'dim' };

export interface Column<Row> {
  title: string;
  cell: (row: Row) => Cell;
  right?: boolean;
  weight?: number;
  /** What a page sorts by, where the text will not do. */
  measure?: (row: Row) => number | undefined;
}

export function claimColumns({ namespace, time }: Report, wide: boolean): Column<ClaimEntry>[] {
  const place: Column<ClaimEntry> = {
    title: 'NAMESPACE',
    weight: 2,
    cell: ({ claim }) => claim.metadata.namespace ?? '',
  };
  const usual: Column<ClaimEntry>[] = [
    { title: 'NAME', weight: 4, cell: ({ claim }) => claim.metadata.name },
    { title: 'STATE', cell: ({ status }) => ({ text: status.summary.state, style: styleOf(status) }) },
    {
      title: 'USED BY',
      weight: 3,
      cell: ({ status }) => firstOf(status.workloads.map(nameOf), status.totals.workloads),
    },
    bytesColumn('SIZE', ({ claim }) => claim.capacityBytes ?? claim.requestedBytes),
    {
      title: 'USAGE',
      cell: ({ status }) => usageBar(status),
      measure: ({ status }) => percentOfBytes(status.usage),
    },
    ageColumn('IDLE', time, ({ status }) => status.use !== 'InUse' && status.idleSince),
  ];
  const more: Column<ClaimEntry>[] = [
    {
      title: 'INODES',
      right: true,
      cell: ({ status }) => percentOfInodes(status.usage)?.toString().concat('%') ?? NONE,
      measure: ({ status }) => percentOfInodes(status.usage),
    },
    ageColumn('SAMPLED', time, ({ status }) => status.usage.time ?? false),
    { title: 'NODES', cell: ({ status }) => firstOf(status.mountedNodes, status.totals.mountedNodes) },
    { title: 'LAST USED BY', cell: ({ status }) => (status.lastUsedBy ? nameOf(status.lastUsedBy) : NONE) },
    { title: 'CLASS', cell: ({ claim }) => claim.className || NONE },
    { title: 'VOLUME', cell: ({ claim }) => claim.volumeName || NONE },
    ageColumn('AGE', time, ({ claim }) => claim.metadata.creationTimestamp),
    {
      title: 'FULL IN',
      right: true,
      cell: ({ status }) => (status.fullAt ? ageText(time, status.fullAt) : NONE),
      measure: ({ status }) => (status.fullAt ? secondsBetween(time, status.fullAt) : undefined),
    },
    bytesColumn('GROWS TO', ({ growLimitBytes }) => growLimitBytes),
  ];
  return [...(namespace ? [] : [place]), ...usual, ...(wide ? more : [])];
}

export function volumeColumns({ time }: Report, wide: boolean): Column<VolumeEntry>[] {
  const usual: Column<VolumeEntry>[] = [
    { title: 'VOLUME WITHOUT A CLAIM', weight: 4, cell: ({ name }) => name },
    bytesColumn('SIZE', ({ capacityBytes }) => capacityBytes),
    { title: 'CLASS', weight: 1, cell: ({ storageClass }) => storageClass || NONE },
    { title: 'FORMER CLAIM', weight: 3, cell: ({ formerClaim }) => formerClaim ?? NONE },
    ageColumn('AGE', time, ({ creationTimestamp }) => creationTimestamp),
    { title: 'WHY KEPT', cell: ({ reason }) => reason },
  ];
  const more: Column<VolumeEntry>[] = [
    ageColumn('IDLE', time, ({ unclaimedSince }) => unclaimedSince),
    { title: 'DETAIL', cell: ({ detail }) => detail ?? NONE },
    { title: 'WHY NEEDED', cell: ({ whyNeeded }) => whyNeeded ?? NONE },
  ];
  return wide ? [...usual, ...more] : usual;
}

export function freeableColumns({ time }: Report): Column<Freeable>[] {
  return [
    { title: 'CAN GO', weight: 1, cell: ({ name }) => name },
    bytesColumn('SIZE', ({ capacityBytes }) => capacityBytes),
    ageColumn('IDLE', time, ({ idleSince }) => idleSince),
    { title: 'DELETING IT', cell: effectOf },
    {
      title: 'SNAPSHOTS',
      right: true,
      cell: ({ snapshots }) => (snapshots ? String(snapshots.length) : UNKNOWN),
      measure: ({ snapshots }) => snapshots?.length,
    },
    { title: 'HELM', weight: 1, cell: (row) => helmOf(row) ?? NONE },
    { title: 'DISK', weight: 1, cell: ({ disk }) => disk ?? UNKNOWN },
  ];
}

export function totalColumns(by: Grouping): Column<Total>[] {
  const countColumn = (title: string, measure: (total: Total) => number): Column<Total> => ({
    ...{ title, measure, right: true },
    cell: (total) => String(measure(total)),
  });
  return [
    { title: by.replace('label=', '').toUpperCase(), weight: 1, cell: ({ group }) => group || '<none>' },
    countColumn('CLAIMS', ({ claims }) => claims),
    countColumn('UNCLAIMED', ({ unclaimedVolumes }) => unclaimedVolumes),
    bytesColumn('REQUESTED', ({ requestedBytes }) => requestedBytes),
    bytesColumn('USED', ({ usedBytes }) => usedBytes, UNKNOWN),
    countColumn('MEASURED', ({ measuredClaims }) => measuredClaims),
    bytesColumn('FREEABLE', ({ freeableBytes }) => freeableBytes, UNKNOWN),
    bytesColumn('QUOTA LEFT', ({ quotaHeadroomBytes }) => quotaHeadroomBytes),
  ];
}

function usageBar(status: Status): Cell {
  const { usedBytes, reason = '' } = status.usage;
  const percent = percentOfBytes(status.usage);
  if (usedBytes === undefined || percent === undefined) return { text: reason, style: 'dim' };
  const bar = '█'.repeat(Math.round((percent * BAR) / 100)).padEnd(BAR, '░');
  return {
    text: `${bar} ${String(percent).padStart(3)}% ${sizeText(usedBytes).padStart(5)}${reason && '*'}`,
    style: isNearlyFull(status) ? 'red' : reason ? 'dim' : 'green',
  };
}

function styleOf({ findings, use }: Status): Style | undefined {
  if (findings.some(({ severity }) => severity !== 'info')) return 'red';
  return use === 'Leftover' || use === 'Unreferenced' ? 'yellow' : undefined;
}

function firstOf([first]: readonly string[], total: number): Cell {
  return total > 1 ? `${first ?? ''} +${total - 1}` : (first ?? NONE);
}

function bytesColumn<Row>(
  title: string,
  measure: (row: Row) => number | undefined,
  absent = NONE,
): Column<Row> {
  const cell = (row: Row): Cell => {
    const bytes = measure(row);
    return bytes === undefined ? absent : sizeText(bytes);
  };
  return { title, cell, measure, right: true };
}

/** The time is `false` where there is none, and absent where it is unknown. */
function ageColumn<Row>(
  title: string,
  now: string,
  timeOf: (row: Row) => string | false | undefined,
): Column<Row> {
  const cell = (row: Row): Cell => {
    const time = timeOf(row);
    return time ? ageText(time, now) : time === false ? NONE : UNKNOWN;
  };
  const measure = (row: Row): number | undefined => {
    const time = timeOf(row);
    return time ? secondsBetween(time, now) : undefined;
  };
  return { title, cell, measure, right: true };
}
