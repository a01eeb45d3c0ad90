import { trustFlags, type TrustValues } from '@stowage/kubelet-stats';
import type { Flags } from '@stowage/reconcile';

/** The flags that the controller and the report share. */
export interface UsageValues extends TrustValues {
  nearlyFullPercent: number;
}

export const usageFlags: Flags<UsageValues> = {
  ...trustFlags,
  nearlyFullPercent: {
    description: 'from this share of its bytes or inodes on, a volume is nearly full',
    placeholder: 'percent',
    default: 90,
    parse: (text) => {
      const [, percent] = /^(100|[1-9]\d?) ?%?$/.exec(text.trim()) ?? [];
      if (!percent) throw new RangeError('Expected a whole number from 1 to 100.');
      return Number(percent);
    },
  },
};
