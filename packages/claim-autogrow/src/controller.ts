import { decisiveSample, type Readings } from '@stowage/kubelet-stats';
import {
  can,
  defineKeyedController,
  hasCode,
  indexBy,
  keyOf,
  messageOf,
  PersistentVolumeClaim,
  ready,
  refOf,
  type Context,
  type Controller,
} from '@stowage/reconcile';
import { Claims, type Claim } from './claim.ts';
import { decide, isShared, type Decision, type Standing } from './decisions/decide.ts';
import { leadOf, usedShareOf } from './decisions/needs.ts';
import { policyOf } from './decisions/policy.ts';
import type { Series } from './decisions/series.ts';
import { bytesIn } from './decisions/sizes.ts';
import { gaugesOf, type Figures } from './gauges.ts';
import { LAST_GROWTH } from './keys.ts';
import { observe, observed, scopesOf } from './observe.ts';

const DENIED = 'RequestDenied';

/** What is remembered of a claim that has opted in. A new leader starts without, and waits for new samples. */
interface Tracked extends Figures {
  /** Its UID and capacity, and the moment from which they are known to be so. */
  seen: string;
  since: number;
}

/** Raises the request of each claim that has opted in, and is about to fill. */
export function autogrow(readings: Readings<Series>, intervalMs: number): Controller {
  const tracked = new Map<string, Tracked>();
  const leadMs = leadOf(intervalMs);

  function judge(claim: Claim, since: number, { cache, dryRun }: Context): (Decision & Figures) | undefined {
    const policy = policyOf(scopesOf(claim, cache));
    if (!policy) return undefined;
    if ('problem' in policy) return { state: 'InvalidAnnotation', warning: policy.problem };
    const surroundings = observe(claim, policy, cache, readings);
    if (!surroundings) return { state: 'Measuring' };

    // Whoever grew the claim, its last growth ended before `since`. A dry run has one sample, and takes it.
    const freshAfter = dryRun ? -Infinity : Math.max(since, performance.now() - 2 * leadMs);
    const facts = { ...surroundings, freshAfter, leadMs };
    const sample = decisiveSample(facts.series.map(({ answer }) => answer));
    return {
      ...decide(facts),
      usedShare: sample && !isShared(facts) ? usedShareOf(sample) : undefined,
      headroomBytes: Math.max(bytesIn(policy.limit) - bytesIn(claim.request), 0),
    };
  }

  return defineKeyedController({
    name: 'autogrow',
    keys: [indexBy(Claims, ({ metadata }) => keyOf(metadata))],
    watches: observed,
    access: [can(PersistentVolumeClaim, ['patch'])],
    triggers: [readings.trigger],
    gauges: gaugesOf(tracked),
    async reconcile(key, context) {
      const [claim, before] = [context.cache.get(Claims, refOf(key)), tracked.get(key)];
      const seen = `${String(claim?.metadata.uid)} ${String(claim?.capacity)}`;
      const since = before?.seen === seen ? before.since : performance.now();
      const decision = claim?.isSettled ? judge(claim, since, context) : undefined;
      if (!claim || !decision) {
        tracked.delete(key);
        return ready();
      }

      const { state, warning } = await carryOut(claim, decision, context);
      if (warning)
        context.event(PersistentVolumeClaim, claim, { type: 'Warning', reason: state, message: warning });
      const { usedShare, headroomBytes } = decision;
      tracked.set(key, {
        seen,
        since,
        state,
        usedShare,
        headroomBytes,
        lastGrowthTime: claim.lastGrowth?.time,
      });
      // What denied it cannot be watched.
      return ready({ afterMs: state === DENIED ? intervalMs : undefined });
    },
  });
}

/** The request and its record are one write, so no crash can part them. */
async function carryOut(claim: Claim, decision: Decision, { api, event, log }: Context): Promise<Standing> {
  if (!decision.request) return decision;
  const { record, cause } = decision.request;
  try {
    await api.patch(PersistentVolumeClaim, claim, {
      metadata: { annotations: { [LAST_GROWTH]: JSON.stringify(record) } },
      spec: { resources: { requests: { storage: record.size } } },
    });
  } catch (error) {
    // A LimitRange, a quota with scopes, an admission policy or a webhook.
    if (![400, 403, 422].some((code) => hasCode(error, code))) throw error;
    return { state: DENIED, warning: `The API server denies it more: ${messageOf(error)}` };
  }
  const message = `${record.refused ? 'Lowered' : 'Raised'} its request from ${claim.request} to ${record.size}, since ${cause}`;
  const notice = record.refused
    ? ({ type: 'Warning', reason: 'ResizeRefused' } as const)
    : ({ type: 'Normal', reason: 'Growing' } as const);
  event(PersistentVolumeClaim, claim, { ...notice, message });
  log.info('Changed the request', { from: claim.request, to: record.size, cause });
  return decision;
}
