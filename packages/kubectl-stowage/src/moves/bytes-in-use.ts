import {
  asClaimUser,
  bytesOf,
  isLarger,
  presentSize,
  sizeOf,
  volumeSpecOf,
  type ClaimUser,
  type PlannedMove,
} from '@stowage/claims';
import { isOfLargerFileSystem, mountKey, readSummary, sizeText, summaryPathOf } from '@stowage/kubelet-stats';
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

/** Only a move to a smaller volume is asked about. An undo copies nothing. */
export async function whyTooFull(
  api: Api,
  claim: PersistentVolumeClaim,
  { journal, users }: PlannedMove,
): Promise<string | undefined> {
  const size = sizeOf(volumeSpecOf(journal));
  if (journal.undoes || !isLarger(presentSize(claim), size)) return undefined;
  const used = await bytesInUse(api, claim, users.map(asClaimUser));
  return 'bytes' in used && isLarger(used.bytes, size)
    ? `it holds ${sizeText(used.bytes)}, which does not fit into ${size}`
    : undefined;
}
