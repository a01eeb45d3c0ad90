import type { Status } from '../api.ts';
import { percentOfBytes } from '../decisions/percent.ts';
import { NEARLY_FULL, NEARLY_OUT_OF_INODES } from '../findings/usage.ts';
import type { Report, Review } from './report.ts';

export const ORDERS = ['name', 'size', 'used', 'percent', 'idle'] as const;

/** Which entries to show, and in which order. */
export interface Choice {
  unused: boolean;
  freeable: boolean;
  nearlyFull: boolean;
  sortBy: (typeof ORDERS)[number];
}

type Measures = Partial<Record<Choice['sortBy'], number>>;

export function select(report: Report, { unused, freeable, nearlyFull, sortBy }: Choice): Report {
  const msSince = (time: string | undefined): number | undefined =>
    time === undefined ? undefined : Date.parse(report.time) - Date.parse(time);
  // The entries come in the order of their names, which a stable sort keeps among equals.
  const sorted = <T>(entries: T[], measures: (entry: T) => Measures): T[] =>
    entries
      .map((entry) => ({ entry, measure: measures(entry)[sortBy] ?? -1 }))
      .sort((a, b) => b.measure - a.measure)
      .map(({ entry }) => entry);

  const mayShow = (entry: Review): boolean => !freeable || entry.freeable;
  const isFiltered = unused || freeable || nearlyFull;
  const claims = report.claims
    .filter(mayShow)
    .filter(({ status }) => (!unused || status.use !== 'InUse') && (!nearlyFull || isNearlyFull(status)));
  return {
    ...report,
    moves: isFiltered ? [] : report.moves,
    otherFindings: isFiltered ? [] : report.otherFindings,
    notes: nearlyFull ? [...report.notes, ...unmeasured(report)] : report.notes,
    claims: sorted(claims, ({ claim, status }) => ({
      size: claim.capacityBytes,
      used: status.usageBytes,
      percent: percentOfBytes(status.usage),
      idle: status.use === 'InUse' ? undefined : (msSince(status.idleSince) ?? 0),
    })),
    volumes: sorted(
      nearlyFull ? [] : report.volumes.filter(mayShow),
      ({ capacityBytes, unclaimedSince }) => ({
        size: capacityBytes,
        idle: msSince(unclaimedSince),
      }),
    ),
  };
}

/** A filter on usage must not pass off what it could not measure as having room. */
function unmeasured({ claims }: Report): string[] {
  const reasons = claims.flatMap(
    ({ status: { mountedNodes, usage } }) => (mountedNodes.length > 0 && usage.reason) || [],
  );
  const why = [...new Set(reasons)].join(', ');
  return why
    ? [`No fresh figures for ${reasons.length} of the mounted claims (${why}), so more may be nearly full.`]
    : [];
}

export function isNearlyFull({ findings }: Status): boolean {
  return findings.some(({ reason }) => reason === NEARLY_FULL || reason === NEARLY_OUT_OF_INODES);
}
