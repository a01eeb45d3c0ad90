import { asClaim } from '../src/claim.ts';
import type { Facts, Obstacles } from '../src/decisions/decide.ts';
import { leadOf } from '../src/decisions/needs.ts';
import { policyOf, type Policy } from '../src/decisions/policy.ts';
import { UNASKED, withAnswer } from '../src/decisions/series.ts';
import { Gi } from '../src/decisions/sizes.ts';

export const MINUTE = 60_000;
export const NOW = new Date('2026-01-20T12:00:00Z');

/** Annotations, of which `limit` stands for `stowage.dev/grow-limit`, and so on. */
export const annotationsOf = (short: Record<string, string> = {}) =>
  Object.fromEntries(
    Object.entries(short).map(([key, value]) => [key.includes('/') ? key : `stowage.dev/grow-${key}`, value]),
  );

/** The annotations of the claim, its set, its namespace and its class. */
export const policyFor = (...levels: Record<string, string>[]) =>
  policyOf(
    ['claim', 'StatefulSet', 'namespace', 'StorageClass'].map((kind, i) => [
      kind,
      { metadata: { name: 'x', annotations: annotationsOf(levels[i]) } },
    ]),
  );

export const claimOf = ({
  capacity = '10Gi',
  request = capacity,
  last,
  spec,
  status,
}: Record<string, never> = {}) =>
  asClaim({
    metadata: {
      name: 'data',
      annotations: last
        ? { 'stowage.dev/last-growth': JSON.stringify({ volume: 'disk', from: '8Gi', ...last }) }
        : {},
    },
    spec: {
      volumeName: 'disk',
      storageClassName: 'fast',
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: request } },
      ...spec,
    },
    status: { phase: 'Bound', capacity: { storage: capacity }, ...status },
  });

export const sampleOf = (usedBytes: number, atMs: number, capacityBytes = 10 * Gi, more = {}) => ({
  time: new Date(NOW.getTime() + atMs).toISOString(),
  usedBytes,
  capacityBytes,
  availableBytes: capacityBytes - usedBytes,
  ...more,
});

/** The answers come a minute apart. */
export const seriesOf = (...answers: object[]) =>
  answers.reduce((series, answer, i) => withAnswer(series, answer, i * MINUTE), UNASKED);

export const factsOf = ({
  bounds = [],
  isMoving = false,
  isShared = false,
  ...parts
}: Partial<Facts & Obstacles> = {}): Facts => ({
  claim: claimOf(),
  policy: policyFor({ limit: '1Ti' }) as Policy,
  storageClass: { allowVolumeExpansion: true },
  peers: [],
  obstacles: () => ({ bounds, isMoving, isShared }),
  series: [],
  freshAfter: 0,
  leadMs: leadOf(MINUTE),
  now: NOW,
  ...parts,
});
