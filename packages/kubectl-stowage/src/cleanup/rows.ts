import { bytesOf, diskOf, endedMoveOn, formerClaimOf, HOME_USER, retainedSince } from '@stowage/claims';
import { sizeText } from '@stowage/kubelet-stats';
import { keyOf, table, type PersistentVolume } from '@stowage/reconcile';
import { ageOf, counted } from '../wording.ts';

export interface Row {
  volume: PersistentVolume;
  outcome: 'Planned' | 'Recent' | 'Kept' | 'Refused' | 'Deleted' | 'Failed';
  reason?: string;
  /** What spoke against deleting it, but for --force. */
  overruled?: string;
}

const VERDICTS: Partial<Record<Row['outcome'], string>> = {
  Recent: 'Too recent',
  Kept: 'Kept: no move has copied it. To delete it, name it or pass --released',
};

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
    disk: diskOf(volume),
    outcome,
    reason,
  };
}

export function planLines(rows: readonly Row[], namespace: string | undefined): string[] {
  if (rows.length === 0) return [`No volume is retained${namespace ? ` from namespace ${namespace}` : ''}.`];
  const cells = rows.map((row) => {
    const { volume, formerClaim = '-', user } = jsonOf(row);
    return [
      volume,
      user === undefined ? formerClaim : `home of ${user}`,
      sizeIn(row.volume) ?? '-',
      ageOf(retainedSince(row.volume)) ?? '-',
      verdictOf(row),
    ];
  });
  return table([['VOLUME', 'FROM', 'SIZE', 'AGE', 'VERDICT'], ...cells]);
}

function verdictOf({ outcome, reason, overruled }: Row): string {
  if (reason) return `Refused: ${reason}`;
  return VERDICTS[outcome] ?? (overruled ? `Delete, though ${overruled}` : 'Delete');
}
