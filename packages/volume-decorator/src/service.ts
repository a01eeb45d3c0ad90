import { ClaimUsers } from '@stowage/claims';
import { poller, pollingFlags, Readings, trustOf, type PollingValues } from '@stowage/kubelet-stats';
import { defineService, type Controller } from '@stowage/reconcile';
import type { Usage } from './api.ts';
import { decorator } from './controller.ts';
import { statusToStore } from './decisions/status-to-store.ts';
import { Kubelets } from './facts/node.ts';
import { usageFlags, type UsageValues } from './flags.ts';

export type Settings = PollingValues<'none'> & UsageValues;

export const service = defineService<Settings>({
  description: 'Says of every claim who uses it, where, how full it is, and what is wrong',
  flags: { ...pollingFlags('none'), ...usageFlags },
  controllers: controllersFor,
});

/** The two share what the nodes said, so call this anew for each run. */
export function controllersFor(settings: Settings): Controller[] {
  const { usageSource: source, usageInterval, nearlyFullPercent } = settings;
  const trust = trustOf(settings, source);
  if (source === 'none') return [decorator({ nearlyFullPercent, readings: undefined })];
  // Only news wakes a claim, so that at rest none runs.
  const readings = new Readings<Usage>((old, answer) => statusToStore(old, answer, nearlyFullPercent));
  const route = { source, ...trust };
  return [
    poller({ route, intervalMs: usageInterval * 1000, readings, pods: ClaimUsers, kubelets: Kubelets }),
    decorator({ nearlyFullPercent, readings }),
  ];
}
