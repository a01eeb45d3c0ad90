import type { ClaimUser } from '@stowage/claims';
import {
  askNode,
  mountKey,
  SUBRESOURCES,
  unlessSlow,
  type Question,
  type Route,
} from '@stowage/kubelet-stats';
import { Node, type Api, type Connection } from '@stowage/reconcile';
import type { Usage } from '../api.ts';
import type { ReadingOf } from '../decisions/usage.ts';

export const SOURCES = ['auto', 'kubelet', 'apiserver', 'none'] as const;
const AT_ONCE = 16;

/**
 * The source that the caller may use, if any. The API server comes first, since kubelets are seldom in reach of a
 * workstation, unless flags say how to trust them.
 */
export async function allowedSource(
  { allows }: Connection,
  trust: Omit<Route, 'source'>,
): Promise<Route['source'] | undefined> {
  const sources: Route['source'][] =
    trust.caFile || trust.insecure ? ['kubelet', 'apiserver'] : ['apiserver', 'kubelet'];
  for (const source of sources) {
    const request = { verb: 'get', kind: Node, subresource: SUBRESOURCES[source] } as const;
    // Where even asking is refused, the report goes on without.
    if (await allows(request).catch(() => false)) return source;
  }
  return undefined;
}

/** Asks the node of each of the pods, once. */
export async function measure(
  api: Api,
  route: Route,
  { pods, kubeletOf }: { pods: readonly ClaimUser[]; kubeletOf: (node: string) => Question['kubelet'] },
  show: (progress: string) => void,
): Promise<ReadingOf> {
  const byNode = new Map<string, ClaimUser[]>();
  for (const pod of pods) {
    if (!pod.nodeName) continue;
    const neighbours = byNode.get(pod.nodeName) ?? [];
    neighbours.push(pod);
    byNode.set(pod.nodeName, neighbours);
  }

  const answers = new Map<string, Map<string, Usage>>();
  const ask = async (node: string, pods: ClaimUser[]): Promise<void> => {
    answers.set(node, await askNode(api, route, { node, pods, kubelet: kubeletOf(node) }));
    show(`Asked ${answers.size} of ${byNode.size} nodes`);
  };
  const line = byNode.entries();
  const started: Promise<void>[] = [];
  const work = async (): Promise<void> => {
    for (const [node, pods] of line) {
      const asking = ask(node, pods);
      started.push(asking);
      await unlessSlow(asking);
    }
  };
  show(`Asking ${byNode.size} nodes`);
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  await Promise.all(started);
  return ({ nodeName = '', metadata }, claimName) =>
    answers.get(nodeName)?.get(mountKey(metadata.uid, claimName));
}
