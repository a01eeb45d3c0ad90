import type { Question, Route } from '@stowage/kubelet-stats';
import type { Connection } from '@stowage/reconcile';
import type { Usage } from '../api.ts';
import { DISABLED, usageOf, wasUnasked } from '../decisions/usage.ts';
import { activePods } from '../decisions/users.ts';
import type { ClaimFacts } from '../facts/claim-facts.ts';
import { Kubelets } from '../facts/node.ts';
import { allowedSource, measure, type SOURCES } from './measure.ts';
import type { Survey } from './survey.ts';

const NOT_ALLOWED: Usage = {
  reason: 'Forbidden',
  message: 'Measuring needs get on nodes/proxy, or else get on nodes/stats and list on nodes.',
};

export interface UsageRequest {
  usageSource: (typeof SOURCES)[number];
  trust: Omit<Route, 'source'>;
}

export interface Usages {
  source: string;
  of: (facts: ClaimFacts, stored: Usage | undefined) => Usage;
}

/** Asks the claims' nodes in a way that the caller may, if there is one. */
export async function usagesOf(
  claims: readonly ClaimFacts[],
  { usageSource: wanted, trust }: UsageRequest,
  connection: Connection,
  { cache, sees }: Survey,
  show: (progress: string) => void,
): Promise<Usages> {
  const chosen = wanted === 'auto' ? await allowedSource(connection, trust) : wanted;
  const source = chosen === 'apiserver' || (chosen === 'kubelet' && sees(Kubelets)) ? chosen : undefined;
  const pods = [...new Set(claims.flatMap(activePods))];
  // The API server finds a node by its name.
  const kubeletOf = (name: string): Question['kubelet'] =>
    source === 'kubelet' ? cache.get(Kubelets, { name }) : { origin: undefined };
  const measured = source && (await measure(connection.api, { source, ...trust }, { pods, kubeletOf }, show));
  const excuse = chosen === 'none' ? DISABLED : NOT_ALLOWED;
  return {
    source: source ?? 'none',
    of: (facts, stored) => {
      // What the controller met at the kubelet says more than that this command could not ask.
      const isExplained = stored?.reason !== undefined && !wasUnasked(stored);
      return usageOf(facts, measured ?? (() => (isExplained ? undefined : excuse)), stored);
    },
  };
}
