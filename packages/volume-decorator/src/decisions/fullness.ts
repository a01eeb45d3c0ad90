import { sizeText } from '@stowage/kubelet-stats';
import type { Finding, Usage } from '../api.ts';
import type { Claim } from '../facts/claim.ts';

export const NEARLY_FULL = 'NearlyFull';
export const NEARLY_OUT_OF_INODES = 'NearlyOutOfInodes';

export function percentOfBytes({ usedBytes, availableBytes }: Usage): number | undefined {
  return percent(usedBytes, availableBytes);
}

export function percentOfInodes({ inodesUsed, inodesFree }: Usage): number | undefined {
  return percent(inodesUsed, inodesFree);
}

export function fullnessFindings({ readOnly }: Claim, usage: Usage, nearlyFullPercent: number): Finding[] {
  // Such a volume is often full by design.
  if (readOnly) return [];
  const [bytes = 0, inodes = 0] = [percentOfBytes(usage), percentOfInodes(usage)];
  const when = usage.reason ? 'When last measured, the volume was' : 'The volume is';
  const grow = 'raise spec.resources.requests.storage';
  const findings: Finding[] = [];
  if (bytes >= nearlyFullPercent) {
    const message = `${when} ${bytes}% full, with ${sizeText(usage.availableBytes ?? 0)} left. Delete data, or ${grow}.`;
    findings.push({ reason: NEARLY_FULL, message });
  }
  if (inodes >= nearlyFullPercent) {
    const message =
      `${when} using ${inodes}% of its inodes, with ${usage.inodesFree ?? 0} left. ` +
      `Delete small files, or ${grow}.`;
    findings.push({ reason: NEARLY_OUT_OF_INODES, message });
  }
  return findings;
}

/** As df counts: rounded up, and without what is reserved for root, so that 100 means no more can be written. */
function percent(used: number | undefined, free: number | undefined): number | undefined {
  if (used === undefined || free === undefined || used + free === 0) return undefined;
  return Math.min(100, Math.ceil((100 * used) / (used + free)));
}
