import { ClaimUsers } from '@stowage/claims';
import {
  Kubelets,
  poller,
  pollingFlags,
  Readings,
  trustOf,
  type PollingValues,
} from '@stowage/kubelet-stats';
import { defineService, type Controller } from '@stowage/reconcile';
import { autogrow } from './controller.ts';
import { withAnswer } from './decisions/series.ts';

export type Settings = PollingValues<never>;

export const service = defineService<Settings>({
  description: 'Grows a claim before it fills, up to its annotation stowage.dev/grow-limit',
  flags: pollingFlags(),
  controllers: controllersFor,
});

/** The two share what the nodes said, so call this anew for each run. */
export function controllersFor(settings: Settings): Controller[] {
  const route = { source: settings.usageSource, ...trustOf(settings, settings.usageSource) };
  const intervalMs = settings.usageInterval * 1000;
  const readings = new Readings(withAnswer);
  return [
    poller({ route, intervalMs, readings, pods: ClaimUsers, kubelets: Kubelets }),
    autogrow(readings, intervalMs),
  ];
}
