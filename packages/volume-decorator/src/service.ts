import { defineService, oneOf, type Controller } from '@stowage/reconcile';
import { decorator } from './controller.ts';
import { intervalMs, trustOf, usageFlags, type UsageValues } from './flags.ts';
import { poller } from './usage/poller.ts';
import { Readings } from './usage/readings.ts';

const SOURCES = ['kubelet', 'apiserver', 'none'] as const;

export interface Settings extends UsageValues {
  usageSource: (typeof SOURCES)[number];
  usageInterval: string;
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
    usageInterval: {
      description: 'how often each node that hosts a claim is asked',
      placeholder: 'time',
      default: '1m',
      parse: (text) => `${intervalMs(text) / 1000}s`,
    },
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
    poller({ source, ...trust }, intervalMs(usageInterval), readings),
    decorator({ nearlyFullPercent, readings }),
  ];
}
