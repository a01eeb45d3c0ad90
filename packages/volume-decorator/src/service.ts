import { defineService, durationFlag, oneOf, type Controller } from '@stowage/reconcile';
import { decorator } from './controller.ts';
import { trustOf, usageFlags, type UsageValues } from './flags.ts';
import { poller } from './usage/poller.ts';
import { Readings } from './usage/readings.ts';

const SOURCES = ['kubelet', 'apiserver', 'none'] as const;

export interface Settings extends UsageValues {
  usageSource: (typeof SOURCES)[number];
  /** In seconds. */
  usageInterval: number;
}

export const service = defineService<Settings>({
  description: 'Says of every claim who uses it, where, how full it is, and what is wrong',
  flags: {
    usageSource: {
      description: 'kubelet asks each one directly, apiserver through nodes/proxy, and none not at all',
      placeholder: 'source',
      default: 'kubelet',
      parse: oneOf(SOURCES),
    },
    usageInterval: durationFlag({
      description: 'how often each node that hosts a claim is asked',
      default: '1m',
      least: '1s',
      most: '1h',
    }),
    ...usageFlags,
  },
  controllers: controllersFor,
});

/** The two share what the nodes said, so call this anew for each run. */
export function controllersFor(settings: Settings): Controller[] {
  const { usageSource: source, usageInterval, nearlyFullPercent } = settings;
  const trust = trustOf(settings, source);
  if (source === 'none') return [decorator({ nearlyFullPercent, readings: undefined })];
  const readings = new Readings(nearlyFullPercent);
  return [
    poller({ source, ...trust }, usageInterval * 1000, readings),
    decorator({ nearlyFullPercent, readings }),
  ];
}
