import type { Amount, Policy } from './policy.ts';
import type { Rate, Series } from './series.ts';

/** A file system is short of bytes or of inodes, or soon will be. */
export interface Need {
  resource: 'bytes' | 'inodes';
  /** By what share of its size it must grow. */
  share: number;
  cause: string;
  fileSystem: Record<Need['resource'], number>;
}

interface Fill {
  resource: Need['resource'];
  free: number;
  whole: number;
  least: Amount;
  rate: Rate | undefined;
}

const STILL: Rate = { recent: 0, isJump: false, least: 0, average: 0 };

/** How long a volume must last from one sample: 2 minutes until the kubelet's next, its polling, and 2 for a growth. */
export function leadOf(intervalMs: number): number {
  return 4 * 60_000 + 2 * intervalMs;
}

export function needsOf({ sample, bytes, inodes }: Series, policy: Policy, leadMs: number): Need[] {
  if (!sample) return [];
  const { usedBytes, availableBytes, capacityBytes, inodesFree = 0 } = sample;
  const fileSystem = { bytes: capacityBytes, inodes: sample.inodes ?? 0 };
  const whole = policy.countsReserved ? capacityBytes : usedBytes + availableBytes;
  const fills: Fill[] = [
    { resource: 'bytes', free: availableBytes, whole, least: policy.freeBytes, rate: bytes },
    {
      resource: 'inodes',
      free: inodesFree,
      whole: fileSystem.inodes,
      least: policy.freeInodes,
      rate: inodes,
    },
  ];

  return fills.flatMap(({ resource, free, whole, least, rate = STILL }) => {
    const threshold = Math.round(Math.max(least.share * whole, least.bytes));
    const [isLow, isUrgent] = [free <= threshold, free <= rate.recent * leadMs];
    if (whole === 0 || !(isLow || isUrgent)) return [];
    // What comes until this growth has shown in a sample, the pause is over, and the next growth is done.
    // A burst is not expected to last for the pause.
    const expected = rate.recent * 2 * leadMs + Math.max(rate.least, rate.average) * policy.pauseMs;
    // No growth can be undone, so one sample's jump about doubles a volume at most. If there is time, the next decides.
    const coming = rate.isJump ? Math.min(expected, whole) : expected;
    if (coming < expected && !isUrgent) return [];
    // After all that it is still not low, so one growth meets the need.
    const lacking = (threshold + coming - free + 1) / (1 - least.share);
    const cause = isLow
      ? `${Math.round(100 - (100 * free) / whole)}% of its ${resource} are in use`
      : `its ${resource} would run out in ${Math.ceil(free / rate.recent / 1000)} s`;
    return { resource, share: lacking / whole, cause, fileSystem };
  });
}
