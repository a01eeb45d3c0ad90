/** A kubelet's sample of one volume, or the reason why it has no figures. */
export interface Usage {
  time?: string;
  usedBytes?: number;
  availableBytes?: number;
  capacityBytes?: number;
  inodesUsed?: number;
  inodesFree?: number;
  inodes?: number;
  reason?: string;
  message?: string;
}

export const SHARED_FILE_SYSTEM: Usage = {
  reason: 'SharedFileSystem',
  message:
    "The volume is part of a larger file system, such as a share or the node's disk, whose figures are not its own.",
};

/** Storage rounds sizes up, and a file system grows before its claim says so. */
export function isOfLargerFileSystem({ reason, capacityBytes = 0 }: Usage, claimBytes: number): boolean {
  return reason === SHARED_FILE_SYSTEM.reason || capacityBytes > claimBytes * 1.25 + 2 ** 30;
}
