import type { Sample } from '@stowage/kubelet-stats';
import { refOf, type Gauge } from '@stowage/reconcile';
import { usedShareOf } from './decisions/needs.ts';

/** What the last reconcile found of a claim that has opted in. */
export interface Figures {
  state: string;
  sample?: Sample;
  headroomBytes?: number;
  lastGrowth?: { time: string };
}

/** The figures are by the claims' keys. */
export function gaugesOf(claims: ReadonlyMap<string, Figures>): Gauge[] {
  const gauge = (name: string, help: string, valueOf: (figures: Figures) => number | undefined): Gauge => ({
    name: `stowage_autogrow_${name}`,
    help,
    // As on the kubelet's series, so that they can be joined.
    labels: ['namespace', 'persistentvolumeclaim', ...(name === 'state' ? ['state'] : [])],
    *collect() {
      for (const [key, figures] of claims) {
        const [ref, value] = [refOf(key), valueOf(figures)];
        const labels = [ref.namespace ?? '', ref.name, ...(name === 'state' ? [figures.state] : [])];
        if (value !== undefined) yield { labels, value };
      }
    },
  });
  return [
    gauge('state', '1, with where the claim stands as a label.', () => 1),
    gauge(
      'used_ratio',
      'The share of its bytes or inodes in use, whichever is more.',
      ({ sample }) => sample && usedShareOf(sample),
    ),
    gauge('headroom_bytes', 'How far its request is below its limit.', (claim) => claim.headroomBytes),
    gauge(
      'last_growth_timestamp_seconds',
      'When it last asked for more.',
      ({ lastGrowth }) => lastGrowth && Date.parse(lastGrowth.time) / 1000,
    ),
  ];
}
