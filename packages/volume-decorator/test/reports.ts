import { Gi } from '@stowage/kubelet-stats/test/summaries.ts';
import type { PersistentVolume } from '@stowage/reconcile';
import type { Usage } from '../src/api.ts';
import { NOT_MOUNTED } from '../src/decisions/usage.ts';
import { asUnclaimed } from '../src/facts/unclaimed.ts';
import type { Report } from '../src/report/report.ts';
import { claim, controlledBy, day, judge, meta, NOW, pod } from './claim-facts.ts';
import { podSpec } from './manifests.ts';

export const home = (user: string) => ({
  annotations: { 'stowage.dev/pool': 'homes', 'stowage.dev/user': user },
});

export const unclaimed = (phase: string, metadata = {}, spec: PersistentVolume['spec'] = {}) =>
  asUnclaimed({
    metadata: meta('pv', metadata),
    spec: {
      capacity: { storage: '5Gi' },
      storageClassName: 'fast',
      persistentVolumeReclaimPolicy: 'Retain',
      claimRef: { namespace: 'shop', name: 'old', uid: 'uid-old' },
      ...spec,
    },
    status: { phase, message: 'refused', lastPhaseTransitionTime: day(15) },
  });

export const volume = (name: string, metadata = {}) => ({
  name,
  creationTimestamp: day(1),
  ...unclaimed('Released', metadata)!,
  ...{ labels: {}, freeable: false, findings: [] },
});

export const filled = (gibibytes: number, percent: number): Usage => ({
  time: NOW,
  usedBytes: (gibibytes * Gi * percent) / 100,
  availableBytes: (gibibytes * Gi * (100 - percent)) / 100,
});

/** A claim of this size, with a pod of `user` or else idle since a day. */
export function entry(
  name: string,
  gibibytes: number,
  usage: Usage,
  user: string | number,
  namespace = 'shop',
) {
  const conditions =
    typeof user === 'number' ? [{ type: 'Unused', status: 'True', lastTransitionTime: day(user) }] : [];
  const subject = claim({
    metadata: meta(name, { namespace }),
    spec: { storageClassName: 'fast', resources: { requests: { storage: `${gibibytes}Gi` } } },
    status: { capacity: { storage: `${gibibytes}Gi` }, conditions },
  });
  const metadata = meta('p', { namespace, ...controlledBy('apps/v1', 'Deployment', String(user)) });
  const pods =
    typeof user === 'string' ? [pod('p', 'a', { metadata, spec: podSpec(name, { nodeName: 'a' }) })] : [];
  return {
    claim: subject,
    status: judge({ claim: subject, pods }, undefined, NOW, usage),
    ...{ labels: { team: String(user) }, accessModes: [], growLimitBytes: undefined },
    ...{ freeable: pods.length === 0, reclaimPolicy: 'Delete', disk: `vol-${name}`, snapshots: [] },
  };
}

export const reportOf = (parts: Partial<Report>): Report => ({
  ...{ time: NOW, namespace: undefined, usageSource: 'kubelet', claims: [], volumes: [], notes: [] },
  ...{ moves: [], otherFindings: [], headrooms: [], seesAllUsers: true },
  ...parts,
});

export const shop = reportOf({
  claims: [
    entry('cache', 1, { reason: 'Unreachable', message: 'Node a is down.' }, 'web'),
    entry('exports', 100, { ...filled(100, 25), ...NOT_MOUNTED }, 10),
    entry('orders', 10, filled(10, 95), 'db'),
    entry('trial', 2, NOT_MOUNTED, 2),
  ],
  volumes: [volume('home-1', home('student'))],
  notes: ['You may not list cronjobs.'],
});
