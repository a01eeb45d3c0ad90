import type { MoveSummary } from '@stowage/claims';
import type { Finding, Status } from '../api.ts';
import type { Claim } from '../facts/claim.ts';
import type { Unclaimed } from '../facts/unclaimed.ts';
import { worstFirst } from '../findings/finding.ts';

/** Whether a claim or a volume can go, and what deleting it would do. What the caller may not read is absent. */
export interface Review {
  labels: Record<string, string>;
  freeable: boolean;
  /** Why it is not freeable, though no pod uses it. */
  whyNeeded?: string;
  reclaimPolicy?: string;
  disk?: string;
  /** The names of the VolumeSnapshots of its volume. */
  snapshots?: string[];
  helmRelease?: string;
  /** Uninstalling that release leaves it. */
  helmKeeps?: boolean;
}

export interface ClaimEntry extends Review {
  claim: Claim;
  /** As the controller would write it, but with no `idleSince` where only the present is known. */
  status: Status;
  accessModes: string[];
  growLimitBytes: number | undefined;
}

export interface VolumeEntry extends Unclaimed, Review {
  name: string;
  creationTimestamp: string;
  findings: Finding[];
}

/** A finding, with the claim or volume that it is about. */
export interface Located extends Finding {
  kind: string;
  namespace?: string;
  name: string;
}

/** How many more bytes a namespace's quotas allow: to any claim, or to those of a class. */
export interface Headroom {
  namespace: string;
  className: string | undefined;
  bytes: number;
}

/** All that any format prints. */
export interface Report {
  time: string;
  /** Absent for all namespaces. */
  namespace: string | undefined;
  usageSource: string;
  claims: ClaimEntry[];
  volumes: VolumeEntry[];
  /** The findings that belong to no entry: of a claim that is missing, or of a manifest. */
  otherFindings: Located[];
  moves: MoveSummary[];
  headrooms: Headroom[];
  /** The caller may list all that could need a claim. Otherwise nothing is freeable. */
  seesAllUsers: boolean;
  /** What the report cannot tell, and why. */
  notes: string[];
}

/** The worst first. */
export function findingsIn({ claims, volumes, otherFindings }: Report): Located[] {
  const ofClaims = claims.flatMap(({ claim: { metadata }, status }) =>
    status.findings.map((finding) => ({
      ...{ kind: 'PersistentVolumeClaim', namespace: metadata.namespace, name: metadata.name },
      ...finding,
    })),
  );
  const ofVolumes = volumes.flatMap(({ name, findings }) =>
    findings.map((finding) => ({ kind: 'PersistentVolume', name, ...finding })),
  );
  return [...ofClaims, ...otherFindings, ...ofVolumes].sort(worstFirst);
}
