import {
  can,
  defineKeyedController,
  indexBy,
  Node,
  ready,
  type Controller,
  type View,
} from '@stowage/reconcile';
import { askNode, SUBRESOURCES, unlessSlow, type MountingPod, type Route } from './ask.ts';
import type { Kubelet } from './kubelet.ts';
import type { Readings } from './readings.ts';

export interface PollerOptions<Kept> {
  route: Route;
  intervalMs: number;
  readings: Readings<Kept>;
  /** The program's own views, so that nothing is cached twice. */
  pods: View<MountingPod>;
  kubelets: View<Kubelet>;
}

/** Asks each node that hosts a claim, once an interval. It writes nothing to the cluster. */
export function poller<Kept>({
  route,
  intervalMs,
  readings,
  pods,
  kubelets,
}: PollerOptions<Kept>): Controller {
  const podsByNode = indexBy(pods, ({ nodeName, finished, mounts }) =>
    finished || mounts.length === 0 ? undefined : nodeName,
  );
  /** When each node may be asked again. Not while it is being asked. */
  const due = new Map<string, number>();
  let firstRound: number | undefined;

  return defineKeyedController({
    name: 'usage',
    keys: [podsByNode],
    watches: [kubelets],
    access: [can(Node, ['get'], { subresource: SUBRESOURCES[route.source] })],
    async reconcile(node, { cache, api, dryRun }) {
      const now = performance.now();
      const early = (due.get(node) ?? now) - now;
      if (early > 0) return ready({ afterMs: Math.min(early, intervalMs) });

      const question = {
        node,
        kubelet: cache.get(kubelets, { name: node }),
        pods: cache.find(podsByNode, node),
      };
      if (question.pods.length === 0) {
        due.delete(node);
        readings.forget(node);
        return ready();
      }

      // Rounds keep to the first one's beat, so that slow answers do not stretch the interval.
      firstRound ??= now;
      const next = now + intervalMs - ((now - firstRound) % intervalMs);
      due.set(node, Infinity);
      const asking = askNode(api, route, question).then((answers) => {
        due.set(node, next);
        readings.record(question, answers, now);
      });
      // A dry run looks at each claim once, and would miss a late answer.
      await (dryRun ? asking : unlessSlow(asking));
      return ready({ afterMs: Math.max(next - performance.now(), 0) });
    },
  });
}
