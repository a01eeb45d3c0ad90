import { timestamp } from '@stowage/reconcile';
import type { Point, Status, Usage } from '../api.ts';

const HOUR_MS = 3_600_000;
/** How many times as far as the history a forecast may reach. */
const REACH = 30;

type Forecast = Pick<Status, 'usageHistory' | 'fullAt'>;

/**
 * When the volume will be full. It changes only with the stored sample, so it costs no write of its own.
 * The times are ours, since the samples may come from nodes whose clocks disagree.
 */
export function forecastOf(usage: Usage, previous: Status | undefined, now: string): Forecast {
  const { usedBytes, availableBytes, reason } = usage;
  const earlier = previous?.usageHistory;
  if (reason || usedBytes === undefined || availableBytes === undefined)
    return { usageHistory: earlier, fullAt: undefined };
  if (usage.time === previous?.usage.time) return { usageHistory: earlier, fullAt: previous?.fullAt };
  const latest = { time: now, usedBytes };
  const usageHistory = withPoint(earlier ?? [], latest);
  return { usageHistory, fullAt: fullAt(usageHistory, latest, availableBytes) };
}

/** The spans grow from an hour to a day, which evens out the hours of work. */
function withPoint(history: Point[], point: Point): Point[] {
  const [first, last] = [history[0], history.at(-1)];
  if (!first || !last) return [point];
  const span = Math.min(Math.max(msBetween(first, last), HOUR_MS), 24 * HOUR_MS);
  return msBetween(last, point) < span ? history : [...history.slice(-2), point];
}

/** By the slower of two spans, so that one import is no trend. */
function fullAt([first, second, third]: Point[], latest: Point, availableBytes: number): string | undefined {
  if (!first || !second || !third) return undefined;
  const rate = (from: Point, to: Point): number => (to.usedBytes - from.usedBytes) / msBetween(from, to);
  const ms = availableBytes / Math.min(rate(first, second), rate(second, latest));
  const isWithinReach = ms > 0 && ms <= REACH * msBetween(first, latest);
  return isWithinReach ? timestamp(new Date(Date.parse(latest.time) + ms)) : undefined;
}

function msBetween(from: Point, to: Point): number {
  return Date.parse(to.time) - Date.parse(from.time);
}
