import type { Flags } from '@stowage/reconcile';
import { commonFlags, timeoutFlag, type CommonFlags } from '../flags.ts';

const MAX_PARALLEL = 64;

/** What every command takes that drives moves. */
export interface DriveFlags extends CommonFlags {
  evict: boolean;
  abort: boolean;
  parallel: number;
  timeout: number;
}

export interface MoveFlags extends DriveFlags {
  maxDowntime?: number | undefined;
  copyNamespace?: string | undefined;
}

export const driveFlags: Flags<DriveFlags> = {
  evict: {
    description: 'evict the pods once all is ready, rather than wait until they stop',
    default: false,
  },
  abort: { description: 'take the unfinished moves back to their old volumes', default: false },
  parallel: {
    description: "most claims to move at once; a pod's claims always move together",
    placeholder: 'count',
    default: 4,
    parse: (text) => {
      const count = /^\d+$/.test(text.trim()) ? Number(text) : 0;
      if (count < 1 || count > MAX_PARALLEL)
        throw new RangeError(`Expected a number from 1 to ${MAX_PARALLEL}.`);
      return count;
    },
  },
  timeout: timeoutFlag('for several claims: how long one may wait for a volume, a budget or a replica'),
  ...commonFlags,
};
