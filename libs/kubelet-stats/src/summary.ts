import { timestamp } from '@stowage/reconcile';
import { SHARED_FILE_SYSTEM, type Usage } from './usage.ts';

type Fields = Partial<Record<string, unknown>>;

/** Where the API server passes on a kubelet's summary. It takes `get` on `nodes/proxy`. */
export function summaryPathOf(node: string): string {
  return `/api/v1/nodes/${encodeURIComponent(node)}/proxy/stats/summary`;
}

/** A kubelet names no claim's UID, so a reading belongs to the pod through which it was taken. */
export function mountKey(podUid: string, claimName: string): string {
  return `${podUid}/${claimName}`;
}

/**
 * What a kubelet's summary says of claims, by {@link mountKey}. An entry that makes no sense is left out.
 * `undefined` if the reply is no summary at all.
 */
export function readSummary(reply: unknown): Map<string, Usage> | undefined {
  const { node, pods } = fieldsOf(reply);
  if (node === undefined) return undefined;
  const nodeDisk = fieldsOf(fieldsOf(node)['fs']);
  const readings = new Map<string, Usage>();
  for (const { podRef, volume: volumes } of itemsOf(pods)) {
    for (const volume of itemsOf(volumes)) {
      const [uid, name] = [fieldsOf(podRef)['uid'], fieldsOf(volume['pvcRef'])['name']];
      if (typeof uid !== 'string' || typeof name !== 'string') continue;
      const reading = isShared(volume, nodeDisk) ? SHARED_FILE_SYSTEM : figuresOf(volume);
      if (reading) readings.set(mountKey(uid, name), reading);
    }
  }
  return readings;
}

function isShared({ capacityBytes, availableBytes }: Fields, nodeDisk: Fields): boolean {
  if (typeof capacityBytes !== 'number') return false;
  // An elastic file system claims exabytes.
  if (capacityBytes > Number.MAX_SAFE_INTEGER) return true;
  // The two samples are not taken at the same moment.
  const apart = Math.abs(Number(availableBytes) - Number(nodeDisk['availableBytes']));
  return capacityBytes === nodeDisk['capacityBytes'] && apart < capacityBytes / 20;
}

/** A figure that the driver omits arrives as 0. */
function figuresOf(volume: Fields): Usage | undefined {
  const { time, usedBytes, availableBytes, capacityBytes } = volume;
  if (typeof time !== 'string' || !/^[2-8]\d{3}-/.test(time) || Number.isNaN(Date.parse(time)))
    return undefined;
  if (!isCount(usedBytes) || !isCount(availableBytes) || !isCount(capacityBytes)) return undefined;
  if (capacityBytes === 0 || usedBytes + availableBytes === 0) return undefined;
  return { time: timestamp(new Date(time)), usedBytes, availableBytes, capacityBytes, ...inodesOf(volume) };
}

/** A file system with no limit on inodes gives zeros, or -1 in one of its guises. */
function inodesOf({ inodesUsed, inodesFree, inodes }: Fields): Usage | undefined {
  if (!isCount(inodesUsed) || !isCount(inodesFree) || !isCount(inodes)) return undefined;
  return inodesUsed > 0 && inodesUsed <= inodes ? { inodesUsed, inodesFree, inodes } : undefined;
}

function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && Number(value) >= 0;
}

function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null ? value : {};
}

function itemsOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.map(fieldsOf) : [];
}
