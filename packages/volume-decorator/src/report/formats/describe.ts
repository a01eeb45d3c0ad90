import { sizeText } from '@stowage/kubelet-stats';
import { keyOf, someOf } from '@stowage/reconcile';
import type { Status } from '../../api.ts';
import { percentOfBytes, percentOfInodes } from '../../decisions/percent.ts';
import { minuteOf } from '../../decisions/text.ts';
import type { ClaimEntry, Report } from '../report.ts';
import { paragraphs, prose, type TextOptions } from './terminal.ts';
import { findings, notes } from './text.ts';
import { ageText, effectOf, helmOf, labelsOf, nameOf } from './words.ts';

const INDENT = 15;

/** One claim in full. A claim that is missing has only its finding. */
export function describe(report: Report, page: TextOptions): string {
  const lines = report.claims.flatMap((entry) =>
    Object.entries(fieldsOf(entry, report.time)).flatMap(([name, value]) =>
      value ? prose(value, page, undefined, `${name}:`.padEnd(INDENT), ' '.repeat(INDENT)) : [],
    ),
  );
  return paragraphs(lines, findings(report, page), notes(report, page));
}

function fieldsOf(entry: ClaimEntry, now: string): Record<string, string | false | undefined> {
  const { claim, status, snapshots, growLimitBytes } = entry;
  const { usage, totals, idleSince, fullAt } = status;
  const when = (time: string): string => `${minuteOf(time)}, ${ageText(time, now)} ago`;
  const [has, asks] = [claim.capacityBytes, claim.requestedBytes ?? 0];
  const inodes = percentOfInodes(usage);
  return {
    Claim: keyOf(claim.metadata),
    State: status.summary.state,
    Move: status.move,
    Created: when(claim.metadata.creationTimestamp),
    Labels: labelsOf(entry).join(', '),
    Size:
      has === asks
        ? sizeText(asks)
        : `${has === undefined ? 'none yet' : sizeText(has)}, and asks for ${sizeText(asks)}`,
    Access: [...entry.accessModes, ...(claim.rawBlock ? ['as a block device'] : [])].join(', '),
    Class: claim.className ?? 'none',
    Volume:
      claim.volumeName &&
      `${claim.volumeName}${entry.reclaimPolicy ? `, with the reclaim policy ${entry.reclaimPolicy}` : ''}`,
    Disk: entry.disk,
    'Used by': listOf(status.workloads.map(nameOf), totals.workloads) || 'nothing',
    Nodes: listOf(status.mountedNodes, totals.mountedNodes),
    'Idle since': status.use !== 'InUse' && (idleSince ? when(idleSince) : 'unknown'),
    'Last used by': status.use !== 'InUse' && status.lastUsedBy && nameOf(status.lastUsedBy),
    Usage: usageText(status),
    Inodes: inodes !== undefined && `${inodes}%, with ${usage.inodesFree ?? 0} left`,
    'Full by': fullAt && `${minuteOf(fullAt)}, in ${ageText(now, fullAt)}`,
    Grows:
      growLimitBytes === undefined
        ? 'only when asked'
        : `by itself, up to ${sizeText(growLimitBytes)}, where claim-autogrow runs`,
    Snapshots: snapshots ? someOf(snapshots) || 'none' : 'unknown',
    Helm: helmOf(entry),
    'Can go': entry.freeable ? 'yes' : entry.whyNeeded ? `no: ${entry.whyNeeded}` : 'no',
    'Deleting it': has !== undefined && effectOf({ ...entry, isClaim: true }),
  };
}

function usageText({ usage }: Status): string {
  const percent = percentOfBytes(usage);
  const excuse = usage.reason && `${usage.reason}: ${usage.message ?? ''}`;
  if (percent === undefined) return excuse ?? 'unknown';
  const figures = `${percent}%: ${sizeText(usage.usedBytes ?? 0)} used, and ${sizeText(usage.availableBytes ?? 0)} left`;
  return excuse ? `${figures}, when last measured. ${excuse}` : figures;
}

function listOf(names: readonly string[], total: number): string {
  return names.join(', ') + (total > names.length ? ` and ${total - names.length} more` : '');
}
