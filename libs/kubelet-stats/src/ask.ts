import type { Api, KubeObject, Peer } from '@stowage/reconcile';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Kubelet } from './kubelet.ts';
import { badReply, MAX_REPLY_BYTES, problemOf, unknownNode, type Problem } from './problems.ts';
import { mountKey, readSummary, summaryPathOf } from './summary.ts';
import { NOT_REPORTED, type Usage } from './usage.ts';

const TIMEOUT_MS = 10_000;
const MAX_WAIT_MS = 500;

/** The subresource of nodes that each source needs `get` on. */
export const SUBRESOURCES = { kubelet: 'stats', apiserver: 'proxy' } as const;

/** How to reach kubelets. */
export interface Route extends Pick<Peer, 'caFile' | 'insecure'> {
  source: keyof typeof SUBRESOURCES;
}

/** What is read of a pod. */
export interface MountingPod extends KubeObject {
  nodeName: string | undefined;
  finished: boolean;
  mounts: readonly { claimName: string }[];
}

export interface Question {
  node: string;
  /** Absent if there is no such Node. */
  kubelet: Pick<Kubelet, 'origin'> | undefined;
  pods: readonly MountingPod[];
}

/** One request, which gives a reading for each mount of the pods, by {@link mountKey}. It never rejects. */
export async function askNode(api: Api, route: Route, question: Question): Promise<Map<string, Usage>> {
  const { source } = route;
  const reply = await summaryOf(api, route, question);
  const readingAt = (key: string): Usage => {
    if (!(reply instanceof Map)) return { source, node: question.node, ...reply };
    const reading = reply.get(key) ?? NOT_REPORTED;
    return reading.reason ? reading : { source, ...reading };
  };
  const keys = question.pods.flatMap(({ metadata, mounts }) =>
    mounts.map(({ claimName }) => mountKey(metadata.uid, claimName)),
  );
  return new Map(keys.map((key) => [key, readingAt(key)]));
}

/** Waits for a quick node. A slow one goes on by itself, so that it does not keep the next from being asked. */
export async function unlessSlow(asking: Promise<unknown>): Promise<void> {
  await Promise.race([asking, sleep(MAX_WAIT_MS, undefined, { ref: false })]);
}

async function summaryOf(
  api: Api,
  { source, ...trust }: Route,
  { node, kubelet }: Question,
): Promise<Map<string, Usage> | Problem> {
  if (!kubelet) return unknownNode(node);
  const limits = { timeoutMs: TIMEOUT_MS, maxBytes: MAX_REPLY_BYTES };
  const { origin } = kubelet;
  try {
    let reply: unknown;
    if (source === 'apiserver') reply = await api.read(summaryPathOf(node), limits);
    else if (origin)
      reply = await api.read('/stats/summary', { ...limits, from: { ...trust, origin, alias: node } });
    else return unknownNode(node, 'has no address');
    return readSummary(reply) ?? badReply(node);
  } catch (error) {
    return problemOf(error, node, `nodes/${SUBRESOURCES[source]}`);
  }
}
