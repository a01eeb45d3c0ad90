import { bytesOf, presentSize, type ClaimUser } from '@stowage/claims';
import { isOfLargerFileSystem, mountKey, readSummary, summaryPathOf } from '@stowage/kubelet-stats';
import { messageOf, type Api, type PersistentVolumeClaim } from '@stowage/reconcile';

const TIMEOUT_MS = 10_000;

/** How much a claim holds, or why that is not known. */
export type BytesInUse = { bytes: number } | { unknown: string };

/** Asks the kubelet of one of the claim's pods. Each pod of a shared claim sees the whole of it. */
export async function bytesInUse(
  api: Api,
  claim: PersistentVolumeClaim,
  pods: readonly ClaimUser[],
): Promise<BytesInUse> {
  const pod = pods.find(({ finished }) => !finished);
  if (!pod?.nodeName) return { unknown: 'no pod has it mounted' };
  try {
    const summary = readSummary(await api.read(summaryPathOf(pod.nodeName), { timeoutMs: TIMEOUT_MS }));
    const usage = summary?.get(mountKey(pod.metadata.uid, claim.metadata.name)) ?? {};
    if (isOfLargerFileSystem(usage, Number(bytesOf(presentSize(claim)))))
      return { unknown: 'it is part of a larger file system' };
    return usage.usedBytes === undefined
      ? { unknown: 'its kubelet has no figures' }
      : { bytes: usage.usedBytes };
  } catch (error) {
    return { unknown: `node ${pod.nodeName} could not be asked: ${messageOf(error)}` };
  }
}
