import { isLarger, presentSize } from '@stowage/claims';
import { table } from '@stowage/reconcile';
import type { Aim, Result, Row } from './decisions.ts';

export function planLines(rows: readonly Row[], aim: Aim): string[] {
  const verdictOf = ({ outcome, reason }: Result): string =>
    reason ? `Refused: ${reason}` : outcome === 'Planned' ? `Grow to ${aim.size}` : 'Large enough';
  const cells = rows.map(({ claim, result }) => [
    claim.metadata.name,
    claim.status?.capacity?.['storage'] ?? '-',
    verdictOf(result),
  ]);
  return rows.length > 0
    ? [...table([['CLAIM', 'SIZE', 'VERDICT'], ...cells]), ...moveLines(rows, aim)]
    : ['There is no such claim.'];
}

/** A move of the whole workload would shrink a claim that is larger. */
function moveLines(rows: readonly Row[], { text, namespace, template, size }: Aim): string[] {
  const fixed = rows.filter(({ result }) => result.needsMove).map(({ claim }) => claim.metadata.name);
  if (fixed.length === 0) return [];
  const isWhole = !rows.some(({ claim }) => isLarger(presentSize(claim), size));
  const subjects = isWhole ? [template ? `${text} --template ${template}` : text] : fixed;
  return [
    'A move can grow what its class cannot. Add --to-class if that is gone, or to get one that can grow:',
    ...subjects.map(
      (subject) => `  kubectl stowage migrate ${subject} -n ${namespace} --size ${size} --evict`,
    ),
  ];
}
