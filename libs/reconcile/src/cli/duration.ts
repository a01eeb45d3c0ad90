import type { Flag } from './flags.ts';

const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const PART = /(\d+(?:\.\d+)?)(d|h|ms|m|s)/gy;

/** What {@link durationFlag} takes. Each time is spelled as on the command line. */
export interface DurationOptions {
  description: string;
  default: string;
  least: string;
  most: string;
}

/** A flag for a time as Go spells it, such as `90s`, `1.5h` or `1h30m`, in days, or in bare seconds. Its value is in seconds. */
export function durationFlag({ description, default: fallback, least, most }: DurationOptions): Flag<number> {
  const [shortest, usual, longest] = [secondsIn(least), secondsIn(fallback), secondsIn(most)];
  const fits = (seconds: number): boolean => shortest <= seconds && seconds <= longest;
  if (!fits(usual))
    throw new TypeError(`${least}, ${fallback} and ${most} must be durations, in rising order`);
  return {
    description,
    placeholder: 'duration',
    default: usual,
    defaultText: fallback,
    parse: (text) => {
      const seconds = secondsIn(text);
      if (fits(seconds)) return seconds;
      throw new RangeError(`Expected a duration from ${least} to ${most}, such as 90s or 5m.`);
    },
  };
}

/** Seconds as such a flag would spell them, such as `1h30m`. */
export function durationText(seconds: number): string {
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  const present = Object.entries(parts).filter(([, amount]) => amount > 0);
  return present.map(([unit, amount]) => `${Number(amount.toFixed(3))}${unit}`).join('') || '0s';
}

/** `NaN` for anything else than a duration. */
export function secondsIn(text: string): number {
  const spelled = text
    .trim()
    .toLowerCase()
    .replace(/^[\d.]+$/, '$&s');
  if (spelled === '' || spelled.replace(PART, '') !== '') return NaN;
  const parts = [...spelled.matchAll(PART)];
  const ms = parts.map(([, amount, unit]) => Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]);
  return Math.round(ms.reduce((sum, part) => sum + part)) / 1000;
}
