import type { Question, Route } from '@stowage/kubelet-stats';
import { timestamp, type Connection } from '@stowage/reconcile';
import type { Usage } from '../api.ts';
import { statusOf } from '../decisions/status.ts';
import { DISABLED, usageOf, wasUnasked, type ReadingOf } from '../decisions/usage.ts';
import { activePods } from '../decisions/users.ts';
import type { ClaimFacts } from '../facts/claim-facts.ts';
import { Kubelets } from '../facts/node.ts';
import { Volumes } from '../facts/volume.ts';
import { confirmVolume, observe } from '../observe.ts';
import { allowedSource, measure, type SOURCES } from './measure.ts';
import type { ClaimEntry, Report } from './report.ts';
import { survey, type Scope } from './survey.ts';

const NOT_ALLOWED: Usage = {
  reason: 'Forbidden',
  message: 'Measuring needs get on nodes/proxy, or else get on nodes/stats and list on nodes.',
};

export interface Request extends Scope {
  usageSource: (typeof SOURCES)[number];
  trust: Omit<Route, 'source'>;
  nearlyFullPercent: number;
}

/** Reads the cluster once, and judges each claim as the controller does. */
export async function gather(
  connection: Connection,
  request: Request,
  show: (progress: string) => void,
): Promise<Report> {
  const { api } = connection;
  const { usageSource: wanted, trust, nearlyFullPercent } = request;
  const chosen = wanted === 'auto' ? await allowedSource(connection, trust) : wanted;
  const { namespace, cache, sees, claims, volumes, moves, storedFor, notes } = await survey(
    connection,
    request,
    show,
  );

  const situations: ClaimFacts[] = [];
  for (const claim of claims) {
    const facts = observe(claim, cache, sees);
    situations.push(sees(Volumes) ? await confirmVolume(facts, api) : facts);
  }

  const source = chosen === 'apiserver' || (chosen === 'kubelet' && sees(Kubelets)) ? chosen : undefined;
  const pods = [...new Set(situations.flatMap(activePods))];
  // The API server finds a node by its name.
  const kubeletOf = (name: string): Question['kubelet'] =>
    source === 'kubelet' ? cache.get(Kubelets, { name }) : { origin: undefined };
  const measured = source && (await measure(api, { source, ...trust }, { pods, kubeletOf }, show));
  const excuse = chosen === 'none' ? DISABLED : NOT_ALLOWED;

  const now = timestamp();
  const entries = situations.map((facts): ClaimEntry => {
    const previous = storedFor(facts.claim);
    // What the controller met at the kubelet says more than that this command could not ask.
    const explained = previous?.usage.reason !== undefined && !wasUnasked(previous.usage);
    const readingOf: ReadingOf = measured ?? (() => (explained ? undefined : excuse));
    const usage = usageOf(facts, readingOf, previous?.usage);
    const status = statusOf(facts, { previous, now, usage, nearlyFullPercent });
    // To a controller, idleness begins when it first looks. A report that said so would show 0 s for all.
    const known = status.idleSince !== now || previous?.idleSince === now;
    return { claim: facts.claim, status: known ? status : { ...status, idleSince: undefined } };
  });
  return { time: now, namespace, usageSource: source ?? 'none', claims: entries, volumes, moves, notes };
}
