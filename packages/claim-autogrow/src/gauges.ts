import { decisiveSample, type Readings } from '@stowage/kubelet-stats';
import { refOf, type Cache, type Gauge } from '@stowage/reconcile';
import { Claims, type Claim } from './claim.ts';
import { isOnLargerFileSystem } from './decisions/decide.ts';
import type { Policy } from './decisions/policy.ts';
import type { Series } from './decisions/series.ts';
import { bytesIn } from './decisions/sizes.ts';
import { seriesOf } from './observe.ts';

/** What the last reconcile found of a claim that has opted in. */
export interface Judged {
  state: string;
  /** Absent if an annotation is invalid. */
  policy: Policy | undefined;
}

type ValueOf = (claim: Claim, judged: Judged, cache: Cache) => number | undefined;

export function gaugesOf(byKey: ReadonlyMap<string, Judged>, readings: Readings<Series>): Gauge[] {
  const gauge = (name: string, help: string, valueOf: ValueOf): Gauge => ({
    name: `stowage_autogrow_${name}`,
    help,
    // As on the kubelet's series, so that they can be joined.
    labels: ['namespace', 'persistentvolumeclaim', ...(name === 'state' ? ['state'] : [])],
    *collect(cache) {
      for (const [key, judged] of byKey) {
        const claim = cache.get(Claims, refOf(key));
        const value = claim && valueOf(claim, judged, cache);
        if (!claim || value === undefined) continue;
        const labels = [claim.metadata.namespace ?? '', claim.metadata.name];
        yield { labels: name === 'state' ? [...labels, judged.state] : labels, value };
      }
    },
  });
  return [
    gauge('state', '1, with where the claim stands as a label.', () => 1),
    gauge('used_ratio', 'The share of its bytes or inodes in use, whichever is more.', (claim, _, cache) =>
      usedShareOf(claim, seriesOf(claim, cache, readings)),
    ),
    gauge(
      'headroom_bytes',
      'How far its request is below its limit.',
      ({ request }, { policy }) => policy && Math.max(bytesIn(policy.limit) - bytesIn(request), 0),
    ),
    gauge(
      'last_growth_timestamp_seconds',
      'When it last asked for more.',
      ({ lastGrowth }) => lastGrowth && Date.parse(lastGrowth.time) / 1000,
    ),
  ];
}

/** As df counts. */
function usedShareOf(claim: Claim, series: readonly Series[]): number | undefined {
  const sample = decisiveSample(series.map(({ answer }) => answer));
  if (!sample || isOnLargerFileSystem(claim, series)) return undefined;
  const { usedBytes, availableBytes, inodesUsed = 0, inodes = 1 } = sample;
  return Math.max(usedBytes / (usedBytes + availableBytes), inodesUsed / inodes);
}
