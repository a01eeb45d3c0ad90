import { sizeText } from '@stowage/kubelet-stats';
import type { Finding, Severity } from '../api.ts';
import { homeIn } from '../decisions/dependants.ts';
import { percentOfBytes, percentOfInodes } from '../decisions/percent.ts';
import { minuteOf } from '../decisions/text.ts';
import { finding, type Evidence } from './finding.ts';
import { Gi, growsByItself, howToGrow, howToShrink } from './new-size.ts';

export const NEARLY_FULL = 'NearlyFull';
export const NEARLY_OUT_OF_INODES = 'NearlyOutOfInodes';

const DAY_MS = 86_400_000;
const CRITICAL_PERCENT = 98;
/** A claim is oversized if it uses this much at most, and this much would be saved. */
const OVERSIZED = { percent: 10, savedBytes: 10 * Gi };

export function nearlyFull(evidence: Evidence): Finding | undefined {
  const { usage, fullAt } = evidence;
  const percent = percentOfBytes(usage) ?? 0;
  if (!isTooMuch(percent, evidence)) return undefined;
  const when = fullAt ? ` At its rate, it is full by ${minuteOf(fullAt)}.` : '';
  const cause = `${subjectOf(evidence)} ${percent}% full, with ${sizeText(usage.availableBytes ?? 0)} left.${when}${ownGrowthOf(evidence)}`;
  const severity = isFullWithin(DAY_MS, evidence) ? 'critical' : severityOf(percent, evidence);
  return finding(severity, NEARLY_FULL, cause, howToGrow(evidence));
}

export function nearlyOutOfInodes(evidence: Evidence): Finding | undefined {
  const { usage } = evidence;
  const percent = percentOfInodes(usage) ?? 0;
  if (!isTooMuch(percent, evidence)) return undefined;
  const cause = `${subjectOf(evidence)} using ${percent}% of its inodes, with ${usage.inodesFree ?? 0} left for files.${ownGrowthOf(evidence)}`;
  return finding(severityOf(percent, evidence), NEARLY_OUT_OF_INODES, cause, howToGrow(evidence));
}

export function fillingUp(evidence: Evidence): Finding | undefined {
  const { claim, usage, fullAt, nearlyFullPercent } = evidence;
  const percent = percentOfBytes(usage) ?? 0;
  if (!fullAt || claim.isFullByDesign || percent >= nearlyFullPercent || !isFullWithin(7 * DAY_MS, evidence))
    return undefined;
  const cause = `The volume is ${percent}% full. At its rate, it is full by ${minuteOf(fullAt)}.${ownGrowthOf(evidence)}`;
  return growsByItself(evidence)
    ? finding('info', 'FillingUp', cause, 'Nothing needs doing while claim-autogrow runs.')
    : finding('warning', 'FillingUp', cause, howToGrow(evidence));
}

/** Only by a fresh sample. A home has the size of all in its pool. */
export function oversized(evidence: Evidence): Finding | undefined {
  const { claim, usage, fullAt } = evidence;
  const { capacityBytes: size = 0 } = claim;
  const { usedBytes, inodesUsed = 0, inodes = 1 } = usage;
  if (
    usedBytes === undefined ||
    usage.reason ||
    fullAt ||
    claim.resize ||
    claim.isFullByDesign ||
    homeIn(evidence)
  )
    return undefined;
  // A file system's inodes shrink with it.
  const needed = Math.max(usedBytes, (size * inodesUsed) / inodes);
  const enough = Math.max(3 * needed, Gi);
  if (needed > (size * OVERSIZED.percent) / 100 || size - enough < OVERSIZED.savedBytes) return undefined;
  const cause = `The claim has ${sizeText(size)}, and uses ${sizeText(usedBytes)}. On some storage, a smaller volume is also slower.`;
  return finding('info', 'Oversized', cause, howToShrink(evidence, enough));
}

function isTooMuch(percent: number, { claim, nearlyFullPercent }: Evidence): boolean {
  return !claim.isFullByDesign && percent >= nearlyFullPercent;
}

function isFullWithin(ms: number, { fullAt, isPast }: Evidence): boolean {
  return fullAt !== undefined && isPast(fullAt, -ms);
}

function severityOf(percent: number, { usage }: Evidence): Severity {
  return percent >= CRITICAL_PERCENT && !usage.reason ? 'critical' : 'warning';
}

function subjectOf({ usage }: Evidence): string {
  return usage.reason ? 'When last measured, the volume was' : 'The volume is';
}

function ownGrowthOf(evidence: Evidence): string {
  const { claim } = evidence;
  const growLimitBytes = evidence.growLimitBytes();
  if (growLimitBytes === undefined) return ' It does not grow by itself.';
  const limit = sizeText(growLimitBytes);
  if (growsByItself(evidence)) return ` It is set to grow by itself, up to ${limit}.`;
  return growLimitBytes > (claim.capacityBytes ?? 0)
    ? ' It is set to grow by itself, which its class does not allow.'
    : ` It has reached its grow-limit of ${limit}.`;
}
