// The flags that several commands take.
import { durationFlag, oneOf, type Flag, type Flags } from '@stowage/reconcile';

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

/** In seconds, if it is given. `90` and `6m` are refused: whoever means days or months would purge nearly everyone. */
export function periodFlag(description: string): Flag<number | undefined> {
  const { parse, placeholder } = durationFlag({ description, default: '1s', least: '1s', most: '36500d' });
  return {
    description,
    placeholder,
    default: undefined,
    parse: (text) => {
      if (/^[\d.]+m?$/i.test(text.trim()))
        throw new RangeError('Write it in days, hours or seconds, as in 90d.');
      return parse?.(text, 0);
    },
  };
}

export function textFlag(description: string, placeholder: string): Flag<string | undefined> {
  return { description, placeholder, default: undefined };
}
