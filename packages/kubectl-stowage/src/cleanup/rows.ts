import { bytesOf, endedMoveOn, HOME_USER, retainedSince } from '@stowage/claims';
import { sizeText } from '@stowage/kubelet-stats';
import { keyOf, table, type PersistentVolume } from '@stowage/reconcile';
import { ageOf, counted } from '../wording.ts';
import { formerClaimOf } from './decisions.ts';

export interface Row {
  volume: PersistentVolume;
  outcome: 'Planned' | 'Recent' | 'Refused' | 'Deleted' | 'Failed';
  reason?: string;
}

function sizeIn({ spec }: PersistentVolume): string | undefined {
  return spec?.capacity?.['storage'];
}

export function amountOf(rows: readonly Row[]): string {
  const bytes = rows.reduce((sum, { volume }) => sum + Number(bytesOf(sizeIn(volume)) ?? 0), 0);
  return `${counted(rows.length, 'volume')} (${sizeText(bytes)})`;
}

export function jsonOf({
  volume,
  outcome,
  reason,
}: Row): { volume: string; formerClaim?: string; user?: string } & Record<string, unknown> {
  const { home, newVolume } = endedMoveOn(volume)?.journal ?? {};
  const claim = formerClaimOf(volume);
  const origin = home ? { user: home[HOME_USER] } : { formerClaim: claim && keyOf(claim) };
  return {
    volume: volume.metadata.name,
    ...origin,
    size: sizeIn(volume),
    retainedSince: retainedSince(volume),
    successor: newVolume,
    outcome,
    reason,
  };
}

export function planLines(rows: readonly Row[], namespace: string | undefined): string[] {
  if (rows.length === 0)
    return [`No move has retained a volume${namespace ? ` from namespace ${namespace}` : ''}.`];
  const cells = rows.map((row) => {
    const { volume, formerClaim = '-', user } = jsonOf(row);
    const verdict = row.reason
      ? `Refused: ${row.reason}`
      : row.outcome === 'Recent'
        ? 'Too recent'
        : 'Delete';
    return [
      volume,
      user === undefined ? formerClaim : `home of ${user}`,
      sizeIn(row.volume) ?? '-',
      ageOf(retainedSince(row.volume)) ?? '-',
      verdict,
    ];
  });
  return table([['VOLUME', 'FROM', 'SIZE', 'AGE', 'VERDICT'], ...cells]);
}
