import type { Cache, Gauge } from '@stowage/reconcile';
import type { Status } from './api.ts';
import { Runtimes } from './facts/runtime.ts';
import { claimsMissing } from './findings/without-claim.ts';
import { unclaimedIn } from './moves.ts';

type Sample = { labels: string[]; value: number };

const findings = perClaim(
  'finding',
  '1 for each finding of the claim.',
  ['reason', 'severity'],
  ({ findings }) => findings.map(({ reason, severity }) => ({ labels: [reason, severity], value: 1 })),
);

export const gauges: Gauge[] = [
  perClaim('use', "1, with the claim's use as a label.", ['use'], ({ use }) => [{ labels: [use], value: 1 }]),
  perClaim('idle_since_timestamp_seconds', 'Since when no pod has used the claim.', [], ({ idleSince }) =>
    idleSince === undefined ? [] : [{ labels: [], value: Date.parse(idleSince) / 1000 }],
  ),
  perClaim(
    'full_timestamp_seconds',
    'When the volume will be full, if it goes on filling.',
    [],
    ({ fullAt }) => (fullAt === undefined ? [] : [{ labels: [], value: Date.parse(fullAt) / 1000 }]),
  ),
  {
    ...findings,
    *collect(cache) {
      yield* findings.collect(cache);
      for (const { namespace, name, finding } of claimsMissing(cache))
        yield { labels: [namespace, name, finding.reason, finding.severity], value: 1 };
    },
  },
  {
    name: 'stowage_unmeasured_claims',
    help: 'How many claims have no fresh usage figures, by the reason.',
    labels: ['reason'],
    collect: countUnmeasured,
  },
  {
    name: 'stowage_unclaimed_volume_capacity_bytes',
    help: 'The size of a volume that has no claim, with the reason why it is kept.',
    labels: ['persistentvolume', 'storageclass', 'reason'],
    collect: (cache) =>
      unclaimedIn(cache).flatMap(({ metadata, unclaimed }) => {
        if (unclaimed.capacityBytes === undefined) return [];
        const { storageClass = '', reason, capacityBytes } = unclaimed;
        return { labels: [metadata.name, storageClass, reason], value: capacityBytes };
      }),
  },
];

/** With the labels of the kubelet's and kube-state-metrics' series, so that they can be joined. */
function perClaim(
  name: string,
  help: string,
  labels: string[],
  samplesOf: (status: Status) => Sample[],
): Gauge {
  return {
    name: `stowage_claim_${name}`,
    help,
    labels: ['namespace', 'persistentvolumeclaim', ...labels],
    *collect(cache) {
      for (const { metadata, status } of cache.list(Runtimes)) {
        for (const { labels, value } of status ? samplesOf(status) : [])
          yield { labels: [metadata.namespace ?? '', metadata.name, ...labels], value };
      }
    },
  };
}

function countUnmeasured(cache: Cache): Sample[] {
  const counts = new Map<string, number>();
  for (const { status } of cache.list(Runtimes)) {
    const reason = status?.usage.reason;
    if (reason) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  }
  return [...counts].map(([reason, value]) => ({ labels: [reason], value }));
}
