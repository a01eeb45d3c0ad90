import { presentSize } from '@stowage/claims';
import { keyOf, someOf, table } from '@stowage/reconcile';
import { counted } from '../wording.ts';
import type { Row } from './overview.ts';

export function nameOf({ claim, user }: Row): string {
  return user ?? keyOf(claim.metadata);
}

function workloadsOf({ consumers }: Row): string[] {
  return [...new Set(consumers.map(({ workload }) => workload))];
}

export function planLines(
  rows: readonly Row[],
  groups: readonly Row[][],
  { abort }: { abort: boolean },
): string[] {
  const groupOf = new Map(groups.flatMap((group) => group.map((row) => [row, group] as const)));
  const verdictOf = (row: Row): string => {
    const { outcome, live, reason } = row.result;
    if (outcome !== 'Planned') return reason ? `Refused: ${reason}` : 'In place';
    if (row.unfinished) return abort ? 'Abort' : 'Resume';
    const others = (groupOf.get(row) ?? [])
      .filter((other) => other !== row)
      .map(({ claim }) => claim.metadata.name);
    const how = live ? 'Move, live' : reason ? 'Move, offline' : 'Move';
    return others.length > 0 ? `${how}, with ${someOf(others)}` : how;
  };
  const cells = rows.map((row) => [
    nameOf(row),
    presentSize(row.claim),
    someOf(workloadsOf(row), 2) || '-',
    verdictOf(row),
  ]);
  return table([[rows[0]?.user === undefined ? 'CLAIM' : 'USER', 'SIZE', 'WORKLOAD', 'VERDICT'], ...cells]);
}

export function summaryLines(rows: readonly Row[], noun: string): string[] {
  const count = (outcome: string): number =>
    rows.filter(({ result }) => result.outcome === outcome && !result.failure).length;
  const failed = rows.filter(({ result }) => result.failure);
  const parts = [
    `${counted(count('Moved'), noun)} moved`,
    count('Returned') > 0 && `${count('Returned')} taken back`,
    count('Unchanged') > 0 && `${count('Unchanged')} in place already`,
    failed.length > 0 && `${failed.length} not`,
  ];
  const cells = failed.map((row) => [
    `  ${nameOf(row)}`,
    row.result.outcome,
    row.result.reason ?? row.result.failure ?? '',
  ]);
  return [`${parts.filter(Boolean).join(', ')}${failed.length > 0 ? ':' : '.'}`, ...table(cells)];
}

/** A row as `-o json` prints it. */
export function jsonOf(row: Row): object {
  const { failure, ...result } = row.result;
  const { namespace, name } = row.claim.metadata;
  const subject = row.user === undefined ? { namespace, claim: name } : { user: row.user };
  return { ...subject, size: presentSize(row.claim), workloads: workloadsOf(row), ...result };
}
