import { ClaimUsers } from '@stowage/claims';
import { can, defineKeyedController, indexBy, Node, ready, type Controller } from '@stowage/reconcile';
import { Kubelets } from '../facts/node.ts';
import { askNode, SUBRESOURCES, unlessSlow, type Route } from './ask.ts';
import type { Readings } from './readings.ts';

const podsByNode = indexBy(ClaimUsers, ({ nodeName, finished, mounts }) =>
  finished || mounts.length === 0 ? undefined : nodeName,
);

/** Asks each node that hosts a claim, once an interval. It writes nothing to the cluster. */
export function poller(route: Route, intervalMs: number, readings: Readings): Controller {
  /** When each node may be asked again. Not while it is being asked. */
  const due = new Map<string, number>();

  return defineKeyedController({
    name: 'usage',
    keys: [podsByNode],
    watches: [Kubelets],
    access: [can(Node, ['get'], { subresource: SUBRESOURCES[route.source] })],
    async reconcile(node, { cache, api }) {
      const now = performance.now();
      const early = (due.get(node) ?? now) - now;
      if (early > 0) return ready({ afterMs: Math.min(early, intervalMs) });

      const question = {
        node,
        kubelet: cache.get(Kubelets, { name: node }),
        pods: cache.find(podsByNode, node),
      };
      if (question.pods.length === 0) {
        due.delete(node);
        readings.forget(node);
        return ready();
      }

      due.set(node, Infinity);
      const asking = askNode(api, route, question).then((answers) => {
        due.set(node, now + intervalMs);
        readings.record(question, answers);
      });
      await unlessSlow(asking);
      return ready({ afterMs: intervalMs });
    },
  });
}
