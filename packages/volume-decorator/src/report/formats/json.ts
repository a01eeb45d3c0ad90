import { printableJson } from '@stowage/reconcile';
import { findingsIn, type ClaimEntry, type Report } from '../report.ts';
import { freeableBytes, totalsOf, unusedBytes, type Grouping } from '../totals.ts';

export function asJson(report: Report, by?: Grouping): string {
  const { time, namespace, usageSource, claims, volumes, moves, notes } = report;
  return printableJson({
    ...{ formatVersion: 1, time, namespace, usageSource },
    claims: claims.map(claimFields),
    unclaimedVolumes: volumes,
    moves,
    findings: findingsIn(report),
    unusedBytes: unusedBytes(report),
    freeableBytes: freeableBytes(report),
    ...(by && { by, totals: totalsOf(report, by) }),
    notes,
  });
}

/** The fields of the runtime object's status, but for those that only the controller has a use for. */
function claimFields({ claim, status, ...review }: ClaimEntry): object {
  const { namespace, name, creationTimestamp } = claim.metadata;
  const { summary, usageHistory, idleAttachments, totals, workloads, ...fields } = status;
  return {
    ...{ namespace, name, creationTimestamp },
    storageClass: claim.className,
    volume: claim.volumeName,
    capacityBytes: claim.capacityBytes,
    requestedBytes: claim.requestedBytes,
    ...fields,
    ...review,
    workloads: workloads.map(({ timestamp, ...workload }) => workload),
    totals: { workloads: totals.workloads, mountedNodes: totals.mountedNodes },
  };
}
