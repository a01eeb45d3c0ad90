import type { Usage } from '../api.ts';

export function percentOfBytes({ usedBytes, availableBytes }: Usage): number | undefined {
  return percent(usedBytes, availableBytes);
}

export function percentOfInodes({ inodesUsed, inodesFree }: Usage): number | undefined {
  return percent(inodesUsed, inodesFree);
}

/** As df counts: rounded up, and without what is reserved for root, so that 100 means no more can be written. */
function percent(used: number | undefined, free: number | undefined): number | undefined {
  if (used === undefined || free === undefined || used + free === 0) return undefined;
  return Math.min(100, Math.ceil((100 * used) / (used + free)));
}
