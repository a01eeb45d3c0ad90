// What more than one format says in the same way.
import { sizeText } from '@stowage/kubelet-stats';
import { keyOf } from '@stowage/reconcile';
import type { Reference } from '../../api.ts';
import type { ClaimEntry, Located, Report, Review, VolumeEntry } from '../report.ts';
import { freeableBytes, unusedBytes } from '../totals.ts';

const SECONDS = [
  ['y', 31_536_000],
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
] as const;
const SHORT_KINDS = new Map(
  Object.entries({
    ...{ Deployment: 'deploy', StatefulSet: 'sts', DaemonSet: 'ds', ReplicaSet: 'rs' },
    ...{ PersistentVolumeClaim: 'pvc', PersistentVolume: 'pv', VirtualMachine: 'vm', ResourceQuota: 'quota' },
  }),
);

/** A claim or a volume that can go. */
export interface Freeable extends Review {
  name: string;
  capacityBytes: number | undefined;
  idleSince: string | undefined;
  isClaim: boolean;
}

/** As kubectl takes it. */
export function nameOf({ kind, name }: Pick<Reference, 'kind' | 'name'>): string {
  return `${SHORT_KINDS.get(kind) ?? kind.toLowerCase()}/${name}`;
}

/** `shop/data` for a claim, and with its kind for anything else. */
export function subjectOf(finding: Located): string {
  return keyOf(finding.kind === 'PersistentVolumeClaim' ? finding : { ...finding, name: nameOf(finding) });
}

export function secondsBetween(since: string, now: string): number {
  return Math.max(0, Date.parse(now) - Date.parse(since)) / 1000;
}

/** In the largest unit of which there are two. */
export function ageText(since: string, now: string): string {
  const seconds = secondsBetween(since, now);
  const [unit, length] = SECONDS.find(([, length]) => seconds >= 2 * length) ?? ['s', 1];
  return `${Math.floor(seconds / length)}${unit}`;
}

export function freeableIn({ claims, volumes }: Report): Freeable[] {
  const ofClaim = ({ claim, status, ...review }: ClaimEntry): Freeable => ({
    ...review,
    ...{
      name: keyOf(claim.metadata),
      capacityBytes: claim.capacityBytes,
      idleSince: status.idleSince,
      isClaim: true,
    },
  });
  const ofVolume = (volume: VolumeEntry): Freeable => ({
    ...volume,
    ...{ name: `pv/${volume.name}`, idleSince: volume.unclaimedSince, isClaim: false },
  });
  const isFreeable = ({ freeable }: Review): boolean => freeable;
  return [...claims.filter(isFreeable).map(ofClaim), ...volumes.filter(isFreeable).map(ofVolume)];
}

/** What deleting the claim, or the PersistentVolume, does to the disk. */
export function effectOf({ isClaim, reclaimPolicy }: Pick<Freeable, 'isClaim' | 'reclaimPolicy'>): string {
  if (!isClaim) return 'keeps the disk';
  if (reclaimPolicy === undefined) return 'may erase the disk';
  return reclaimPolicy === 'Retain' ? 'keeps the volume' : 'erases the disk';
}

export function labelsOf({ labels }: Pick<Review, 'labels'>): string[] {
  return Object.entries(labels).map((pair) => pair.join('='));
}

export function helmOf({ helmRelease, helmKeeps }: Review): string | undefined {
  return helmKeeps ? `${helmRelease ?? '?'} (keep)` : helmRelease;
}

export function freeableText(report: Report): string {
  const freeable = freeableBytes(report);
  if (freeable === undefined) return 'Could be freed: unknown.';
  const rest = unusedBytes(report).total - freeable;
  return (
    `Could be freed: ${freeable > 0 ? sizeText(freeable) : 'nothing'}.` +
    (rest > 0 ? ` Another ${sizeText(rest)} has no pod, but is needed or spare.` : '')
  );
}
