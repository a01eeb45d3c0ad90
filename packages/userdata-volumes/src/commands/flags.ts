// The flags that several commands take.
import { durationFlag, oneOf, secondsIn, type Flag, type Flags } from '@stowage/reconcile';

const FORMATS = ['table', 'json'] as const;
export type Format = (typeof FORMATS)[number];

export interface ChangeFlags {
  yes: boolean;
  dryRun: boolean;
}

export const changeFlags: Flags<ChangeFlags> = {
  yes: { description: 'do not ask', short: 'y', default: false },
  dryRun: { description: 'check, show the plan, and change nothing', default: false },
};

export function outputFlag(description: string): Flag<Format> {
  return {
    description,
    short: 'o',
    placeholder: 'format',
    default: 'table',
    parse: oneOf(FORMATS),
    completes: FORMATS,
  };
}

export function timeoutFlag(awaited: string): Flag<number> {
  return durationFlag({
    description: `how long to wait for ${awaited}`,
    default: '1m',
    least: '0s',
    most: '24h',
  });
}

const DAY = 86_400;

/** In seconds, if it is given. Whoever writes `90`, `6m` or `365s` means days or months, and would purge nearly everyone. */
export function periodFlag(description: string): Flag<number | undefined> {
  return {
    description,
    placeholder: 'duration',
    default: undefined,
    parse: (text) => {
      const seconds = /m/i.test(text) ? NaN : secondsIn(text);
      if (seconds >= DAY && seconds <= 36_500 * DAY) return seconds;
      throw new RangeError('Expected from 1 to 36500 days, as in 90d.');
    },
  };
}

export function textFlag(description: string, placeholder: string): Flag<string | undefined> {
  return { description, placeholder, default: undefined };
}
