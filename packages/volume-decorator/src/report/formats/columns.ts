import { sizeText } from '@stowage/kubelet-stats';
import type { Cell, Style } from '@stowage/reconcile';
import type { Reference, Status } from '../../api.ts';
import { percentOfBytes, percentOfInodes } from '../../decisions/fullness.ts';
import { isNearlyFull, type ClaimEntry, type Report, type VolumeEntry } from '../report.ts';

const BAR = 8;
const NONE: Cell = { text: '-', style: 'dim' };
const UNKNOWN: Cell = { text: '?', style: 'dim' };
const SECONDS = [
  ['y', 31_536_000],
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
] as const;
const SHORT_KINDS = new Map(
  Object.entries({ Deployment: 'deploy', StatefulSet: 'sts', DaemonSet: 'ds', ReplicaSet: 'rs' }),
);

export interface Column<Row> {
  title: string;
  cell: (row: Row) => Cell;
  right?: boolean;
  weight?: number;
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
    { title: 'SIZE', right: true, cell: ({ claim }) => sizeOf(claim.capacityBytes) },
    { title: 'USAGE', cell: ({ status }) => usageBar(status) },
    {
      title: 'IDLE',
      right: true,
      cell: ({ status }) => (status.use === 'InUse' ? NONE : age(status.idleSince, time)),
    },
  ];
  const more: Column<ClaimEntry>[] = [
    {
      title: 'INODES',
      right: true,
      cell: ({ status }) => percentOfInodes(status.usage)?.toString().concat('%') ?? NONE,
    },
    {
      title: 'SAMPLED',
      right: true,
      cell: ({ status }) => (status.usage.time ? age(status.usage.time, time) : NONE),
    },
    { title: 'NODES', cell: ({ status }) => firstOf(status.mountedNodes, status.totals.mountedNodes) },
    { title: 'LAST USED BY', cell: ({ status }) => (status.lastUsedBy ? nameOf(status.lastUsedBy) : NONE) },
    { title: 'CLASS', cell: ({ claim }) => claim.className || NONE },
    { title: 'VOLUME', cell: ({ claim }) => claim.volumeName || NONE },
    { title: 'AGE', right: true, cell: ({ claim }) => age(claim.metadata.creationTimestamp, time) },
  ];
  return [...(namespace ? [] : [place]), ...usual, ...(wide ? more : [])];
}

export function volumeColumns({ time }: Report, wide: boolean): Column<VolumeEntry>[] {
  const usual: Column<VolumeEntry>[] = [
    { title: 'VOLUME WITHOUT A CLAIM', weight: 4, cell: ({ name }) => name },
    { title: 'SIZE', right: true, cell: ({ capacityBytes }) => sizeOf(capacityBytes) },
    { title: 'CLASS', weight: 1, cell: ({ storageClass }) => storageClass || NONE },
    { title: 'FORMER CLAIM', weight: 3, cell: ({ formerClaim }) => formerClaim ?? NONE },
    { title: 'AGE', right: true, cell: ({ creationTimestamp }) => age(creationTimestamp, time) },
    { title: 'WHY KEPT', cell: ({ reason }) => reason },
  ];
  const more: Column<VolumeEntry>[] = [
    { title: 'IDLE', right: true, cell: ({ unclaimedSince }) => age(unclaimedSince, time) },
    { title: 'DETAIL', cell: ({ detail }) => detail ?? NONE },
  ];
  return wide ? [...usual, ...more] : usual;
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

function styleOf({ findings, statuses, use }: Status): Style | undefined {
  if (findings.length > 0 || statuses.includes('Lost')) return 'red';
  return use === 'Leftover' || use === 'Unreferenced' ? 'yellow' : undefined;
}

/** As kubectl takes it. */
function nameOf({ kind, name }: Reference): string {
  return `${SHORT_KINDS.get(kind) ?? kind.toLowerCase()}/${name}`;
}

function firstOf([first]: readonly string[], total: number): Cell {
  return total > 1 ? `${first ?? ''} +${total - 1}` : (first ?? NONE);
}

function sizeOf(bytes: number | undefined): Cell {
  return bytes === undefined ? NONE : sizeText(bytes);
}

/** In the largest unit of which there are two. */
function age(since: string | undefined, now: string): Cell {
  if (since === undefined) return UNKNOWN;
  const seconds = Math.max(0, Date.parse(now) - Date.parse(since)) / 1000;
  const [unit, length] = SECONDS.find(([, length]) => seconds >= 2 * length) ?? ['s', 1];
  return `${Math.floor(seconds / length)}${unit}`;
}
