import { asClaimUser, Workloads, type Workload } from '@stowage/claims';
import type { KubeObject, PersistentVolumeClaim, Pod } from '@stowage/reconcile';
import type { Status, Usage } from '../src/api.ts';
import { statusOf } from '../src/decisions/status.ts';
import { NOT_MOUNTED } from '../src/decisions/usage.ts';
import type { ClaimFacts } from '../src/facts/claim-facts.ts';
import { asClaim } from '../src/facts/claim.ts';
import { asClass } from '../src/facts/storage-class.ts';
import { asVolume } from '../src/facts/volume.ts';
import { claimSpec, podSpec } from './manifests.ts';

export const day = (n: number) => `2026-01-${String(n).padStart(2, '0')}T00:00:00Z`;
export const NOW = day(20);

export const meta = (name: string, more: Partial<KubeObject['metadata']> = {}) => ({
  name,
  namespace: 'shop',
  uid: `uid-${name}`,
  resourceVersion: '1',
  creationTimestamp: day(1),
  ...more,
});

export const controlledBy = (apiVersion: string, kind: string, name: string) => ({
  ownerReferences: [{ apiVersion, kind, name, uid: `uid-${name}`, controller: true }],
});

export const claim = ({ metadata = meta('data'), spec, status }: Partial<PersistentVolumeClaim> = {}) =>
  asClaim({ metadata, spec: claimSpec(spec), status: { phase: 'Bound', ...status } });

export const pod = (name: string, nodeName?: string, more: Partial<Pod> = {}) =>
  asClaimUser({ metadata: meta(name), spec: podSpec('data', { nodeName }), ...more });

export const volume = (source: object = { csi: { driver: 'disk', volumeHandle: 'a' } }) =>
  asVolume({ metadata: meta('pv'), spec: source });

export const storageClass = (fields = {}) =>
  asClass({ metadata: meta('fast'), provisioner: 'disk', ...fields });

/** By default, a bound ReadWriteOnce claim named `data` that nothing uses. */
export const facts = ({
  workloads = [],
  ...parts
}: Partial<ClaimFacts> & { workloads?: Workload[] } = {}): ClaimFacts => ({
  claim: claim(),
  volume: volume(),
  volumeIsGone: false,
  classIsMissing: false,
  namedVolume: undefined,
  storageClass: undefined,
  node: undefined,
  clones: [],
  provisioningError: undefined,
  mountErrors: [],
  isSingleNodeCluster: () => false,
  growLimitBytes: () => undefined,
  isMoving: false,
  move: undefined,
  driver: undefined,
  attachments: [],
  pods: [],
  templates: workloads,
  owners: new Map(workloads.map((workload) => [workload.metadata.uid, workload])),
  ...parts,
});

export type Parts = Parameters<typeof facts>[0];

export const judge = (parts: Parts, previous?: Status, now = NOW, usage: Usage = NOT_MOUNTED) =>
  statusOf(facts(parts), { previous, now, usage, nearlyFullPercent: 90 }).status;

export const workload = (kind: keyof typeof Workloads, object) => Workloads[kind].project!(object);
