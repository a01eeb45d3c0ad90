import type { MoveSummary } from '@stowage/claims';
import type { Status } from '../api.ts';
import { NEARLY_FULL, NEARLY_OUT_OF_INODES, percentOfBytes } from '../decisions/fullness.ts';
import type { Claim } from '../facts/claim.ts';
import type { Unclaimed } from '../facts/unclaimed.ts';

export const ORDERS = ['name', 'size', 'used', 'percent', 'idle'] as const;

export interface ClaimEntry {
  claim: Claim;
  /** As the controller would write it, but with no `idleSince` where only the present is known. */
  status: Status;
}

export interface VolumeEntry extends Unclaimed {
  name: string;
  creationTimestamp: string;
}

/** All that any format prints. */
export interface Report {
  time: string;
  /** Absent for all namespaces. */
  namespace: string | undefined;
  usageSource: string;
  claims: ClaimEntry[];
  volumes: VolumeEntry[];
  moves: MoveSummary[];
  /** What the report cannot tell, and why. */
  notes: string[];
}

/** Which entries to show, and in which order. */
export interface Choice {
  unused: boolean;
  nearlyFull: boolean;
  sortBy: (typeof ORDERS)[number];
}

type Measures = Partial<Record<Choice['sortBy'], number>>;

export function select(report: Report, { unused, nearlyFull, sortBy }: Choice): Report {
  const msSince = (time: string | undefined): number | undefined =>
    time === undefined ? undefined : Date.parse(report.time) - Date.parse(time);
  // The entries come in the order of their names, which a stable sort keeps among equals.
  const sorted = <T>(entries: T[], measures: (entry: T) => Measures): T[] =>
    entries
      .map((entry) => ({ entry, measure: measures(entry)[sortBy] ?? -1 }))
      .sort((a, b) => b.measure - a.measure)
      .map(({ entry }) => entry);

  const claims = report.claims.filter(
    ({ status }) => (!unused || status.use !== 'InUse') && (!nearlyFull || isNearlyFull(status)),
  );
  return {
    ...report,
    moves: unused || nearlyFull ? [] : report.moves,
    notes: nearlyFull ? [...report.notes, ...unmeasured(report)] : report.notes,
    claims: sorted(claims, ({ claim, status }) => ({
      size: claim.capacityBytes,
      used: status.usageBytes,
      percent: percentOfBytes(status.usage),
      idle: status.use === 'InUse' ? undefined : (msSince(status.idleSince) ?? 0),
    })),
    volumes: sorted(nearlyFull ? [] : report.volumes, ({ capacityBytes, unclaimedSince }) => ({
      size: capacityBytes,
      idle: msSince(unclaimedSince),
    })),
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

/** The capacity that no pod uses, among the entries shown. */
export function unusedBytes({
  claims,
  volumes,
}: Report): Record<'total' | 'idle' | 'leftover' | 'unreferenced' | 'unclaimed', number> {
  const sum = (entries: Pick<Claim, 'capacityBytes'>[]): number =>
    entries.reduce((bytes, { capacityBytes = 0 }) => bytes + capacityBytes, 0);
  const ofUse = (use: Status['use']): number =>
    sum(
      claims.flatMap(({ claim, status }) =>
        status.use === use && !status.statuses.includes('Lost') ? claim : [],
      ),
    );
  const [idle, leftover, unreferenced, unclaimed] = [
    ofUse('Idle'),
    ofUse('Leftover'),
    ofUse('Unreferenced'),
    sum(volumes),
  ];
  return { total: idle + leftover + unreferenced + unclaimed, idle, leftover, unreferenced, unclaimed };
}
