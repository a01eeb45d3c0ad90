/** A kubelet's sample of one volume, or the reason why it has no figures. */
export interface Usage {
  /** By the node's clock, which may be years off. It tells one sample from the next, and never which is fresh. */
  time?: string;
  usedBytes?: number;
  availableBytes?: number;
  capacityBytes?: number;
  inodesUsed?: number;
  inodesFree?: number;
  inodes?: number;
  /** How the kubelet was asked. */
  source?: string;
  reason?: string;
  message?: string;
  /** The node that gave no summary. */
  node?: string;
}

/** A reading that has figures. */
export type Sample = Usage & Required<Pick<Usage, 'time' | 'usedBytes' | 'availableBytes' | 'capacityBytes'>>;

export const NOT_REPORTED: Usage = {
  reason: 'NotReported',
  message:
    'The kubelet has no figures. They take up to two minutes, and hostPath and some drivers give none.',
};

export const SHARED_FILE_SYSTEM: Usage = {
  reason: 'SharedFileSystem',
  message:
    "The volume is part of a larger file system, such as a share or the node's disk, whose figures are not its own.",
};

export function isSample(usage: Usage): usage is Sample {
  return usage.time !== undefined;
}

/**
 * The sample that speaks for a claim of several pods, each of which reports the whole of it. File systems only grow, so
 * a smaller one's is older. Of the rest none is known to be the newest, and the fullest hides no danger.
 */
export function decisiveSample(readings: readonly Usage[]): Sample | undefined {
  return readings
    .filter(isSample)
    .sort((a, b) => b.capacityBytes - a.capacityBytes || a.availableBytes - b.availableBytes)[0];
}

/** Storage rounds sizes up, and a file system grows before its claim says so. */
export function isOfLargerFileSystem({ reason, capacityBytes = 0 }: Usage, claimBytes: number): boolean {
  return reason === SHARED_FILE_SYSTEM.reason || capacityBytes > claimBytes * 1.25 + 2 ** 30;
}
