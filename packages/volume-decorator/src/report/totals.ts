import { groupBy } from '@stowage/claims';
import { isLabelKey, refOf } from '@stowage/reconcile';
import type { Status } from '../api.ts';
import type { Report, Review } from './report.ts';

export type Grouping = 'namespace' | 'class' | `label=${string}`;

/** The sums of one namespace, class or value of a label. */
export interface Total {
  /** Empty for the entries that have none. */
  group: string;
  claims: number;
  unclaimedVolumes: number;
  /** What the claims ask for, and the capacity of the volumes. */
  requestedBytes: number;
  /** Of the measured claims alone, and absent if there are none. */
  usedBytes: number | undefined;
  measuredClaims: number;
  freeableBytes: number | undefined;
  /** Absent unless a quota bounds each namespace of the group. */
  quotaHeadroomBytes: number | undefined;
}

/** A claim or a volume, as it counts in a total. */
interface Item extends Pick<Review, 'labels' | 'freeable'> {
  isClaim: boolean;
  namespace: string;
  className: string;
  requestedBytes: number | undefined;
  capacityBytes: number | undefined;
  usedBytes?: number;
}

export function groupingOf(text: string): Grouping {
  const [, word = '', key] = /^([^=]*)(?:=(.*))?$/s.exec(text.trim()) ?? [];
  const is = (pattern: RegExp): boolean => pattern.test(word);
  if (key === undefined && is(/^(namespaces?|ns)$/i)) return 'namespace';
  if (key === undefined && is(/^((storage-?)?class(es)?|sc)$/i)) return 'class';
  if (key !== undefined && is(/^labels?$/i) && isLabelKey(key)) return `label=${key}`;
  throw new RangeError('Expected namespace, class or label=KEY.');
}

/** The largest first. */
export function totalsOf(report: Report, by: Grouping): Total[] {
  const groupOf = ({ namespace, className, labels }: Item): string => {
    const key = by.slice('label='.length);
    if (by === 'namespace') return namespace;
    return by === 'class' ? className : ((Object.hasOwn(labels, key) ? labels[key] : '') ?? '');
  };
  const quotas = groupBy(report.headrooms, ({ namespace }) => [namespace]);
  const headroomOf = (namespace: string, className: string | undefined): number => {
    const bounds = quotas
      .get(namespace)
      ?.filter((one) => one.className === undefined || one.className === className);
    return Math.min(...(bounds ?? []).map(({ bytes }) => bytes));
  };

  const totals = [...groupBy(itemsOf(report), (item) => [groupOf(item)])].map(([group, items]): Total => {
    const used = items.flatMap(({ usedBytes }) => usedBytes ?? []);
    const namespaces = [...new Set(items.map(({ namespace }) => namespace))].filter(Boolean);
    const headroom = sum(
      namespaces.map((namespace) => headroomOf(namespace, by === 'class' ? group : undefined)),
    );
    const claims = items.filter(({ isClaim }) => isClaim).length;
    return {
      ...{ group, claims, unclaimedVolumes: items.length - claims },
      requestedBytes: sum(items.map(({ requestedBytes }) => requestedBytes)),
      usedBytes: used.length > 0 ? sum(used) : undefined,
      measuredClaims: used.length,
      freeableBytes: report.seesAllUsers ? freeableIn(items) : undefined,
      quotaHeadroomBytes: namespaces.length > 0 && headroom < Infinity ? headroom : undefined,
    };
  });
  return totals.sort((a, b) => b.requestedBytes - a.requestedBytes || (a.group < b.group ? -1 : 1));
}

export function freeableBytes(report: Report): number | undefined {
  return report.seesAllUsers ? freeableIn(itemsOf(report)) : undefined;
}

/** The capacity that no pod uses, among the entries shown. Much of it is needed all the same. */
export function unusedBytes({
  claims,
  volumes,
}: Report): Record<'total' | 'idle' | 'leftover' | 'unreferenced' | 'unclaimed', number> {
  const ofUse = (use: Status['use']): number =>
    sum(
      claims
        .filter(({ status }) => status.use === use && !status.statuses.includes('Lost'))
        .map(({ claim }) => claim.capacityBytes),
    );
  const parts = {
    idle: ofUse('Idle'),
    leftover: ofUse('Leftover'),
    unreferenced: ofUse('Unreferenced'),
    unclaimed: sum(volumes.map(({ capacityBytes }) => capacityBytes)),
  };
  return { total: sum(Object.values(parts)), ...parts };
}

function itemsOf({ claims, volumes }: Report): Item[] {
  return [
    ...claims.map(({ claim, status, labels, freeable }) => ({
      ...{ isClaim: true, labels, freeable, usedBytes: status.usageBytes },
      namespace: claim.metadata.namespace ?? '',
      className: claim.className ?? '',
      requestedBytes: claim.requestedBytes,
      capacityBytes: claim.capacityBytes,
    })),
    ...volumes.map(({ formerClaim = '', storageClass = '', capacityBytes, labels, freeable }) => ({
      ...{ isClaim: false, labels, freeable, capacityBytes },
      namespace: refOf(formerClaim).namespace ?? '',
      className: storageClass,
      requestedBytes: capacityBytes,
    })),
  ];
}

function freeableIn(items: readonly Item[]): number {
  return sum(items.map(({ freeable, capacityBytes }) => (freeable ? capacityBytes : 0)));
}

function sum(amounts: readonly (number | undefined)[]): number {
  return amounts.reduce<number>((total, amount = 0) => total + amount, 0);
}
