import type { Usage } from '../api.ts';
import { percentOfBytes, percentOfInodes } from './percent.ts';

const HOUR_MS = 3_600_000;
/** Less than this is noise, unless the volume is tiny. */
const NOISE = { bytes: 2 ** 20, inodes: 1000 };

/** The usage to keep: the old one, until the new one has moved enough or the old one has grown old. */
export function statusToStore(old: Usage | undefined, next: Usage, nearlyFullPercent: number): Usage {
  return old && !isSignificant(old, next, nearlyFullPercent) ? old : next;
}

function isSignificant(old: Usage, next: Usage, nearlyFullPercent: number): boolean {
  // Not the message, since an error's words differ from one try to the next.
  if (old.reason !== next.reason || old.node !== next.node || old.source !== next.source) return true;

  // Only upwards, so that a volume which hovers at the limit does not raise its finding again and again.
  const becameFull = [percentOfBytes, percentOfInodes].some(
    (percentOf) => (percentOf(old) ?? 0) < nearlyFullPercent && (percentOf(next) ?? 0) >= nearlyFullPercent,
  );
  const steps = Math.max(
    stepsBetween([old.usedBytes, old.availableBytes], [next.usedBytes, next.availableBytes], NOISE.bytes),
    stepsBetween([old.inodesUsed, old.inodesFree], [next.inodesUsed, next.inodesFree], NOISE.inodes),
  );
  const hours = old.time && next.time ? Math.abs(Date.parse(next.time) - Date.parse(old.time)) / HOUR_MS : 0;
  return becameFull || steps >= 1 || hours >= (steps > 0 ? 1 : 24);
}

type Fill = [used: number | undefined, free: number | undefined];

/** A step is 1% of the whole. For what is used it is 5% of itself if that is less, so that a first file shows. */
function stepsBetween([used = 0, free = 0]: Fill, [nowUsed = 0, nowFree = 0]: Fill, noise: number): number {
  const step = Math.max((used + free) / 100, 1);
  const usedStep = Math.min(step, Math.max(used / 20, noise));
  return Math.max(Math.abs(nowUsed - used) / usedStep, Math.abs(nowFree - free) / step);
}
