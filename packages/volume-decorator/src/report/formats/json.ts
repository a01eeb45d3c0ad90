import { printableJson } from '@stowage/reconcile';
import { unusedBytes, type ClaimEntry, type Report } from '../report.ts';

export function asJson(report: Report): string {
  const { time, namespace, usageSource, claims, volumes, moves, notes } = report;
  return printableJson({
    ...{ formatVersion: 1, time, namespace, usageSource },
    claims: claims.map(claimFields),
    unclaimedVolumes: volumes,
    moves,
    unusedBytes: unusedBytes(report),
    notes,
  });
}

/** The fields of the runtime object's status, but for those that only the controller has a use for. */
function claimFields({ claim, status }: ClaimEntry): object {
  const { namespace, name, creationTimestamp } = claim.metadata;
  const { summary, idleAttachments, totals, workloads, ...fields } = status;
  return {
    ...{ namespace, name, creationTimestamp },
    storageClass: claim.className,
    volume: claim.volumeName,
    capacityBytes: claim.capacityBytes,
    ...fields,
    workloads: workloads.map(({ timestamp, ...workload }) => workload),
    totals: { workloads: totals.workloads, mountedNodes: totals.mountedNodes },
  };
}
