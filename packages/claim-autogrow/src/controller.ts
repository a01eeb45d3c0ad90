import { decisiveSample, isSample, type Readings } from '@stowage/kubelet-stats';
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
import {
  decide,
  isOnLargerFileSystem,
  type Decision,
  type Request,
  type Standing,
} from './decisions/decide.ts';
import { isNews, leadOf } from './decisions/needs.ts';
import type { Series } from './decisions/series.ts';
import { bytesIn } from './decisions/sizes.ts';
import { gaugesOf, type Figures } from './gauges.ts';
import { LAST_GROWTH } from './keys.ts';
import { observe, observed } from './observe.ts';

const DENIED = 'RequestDenied';

/** What is remembered of a claim that has opted in. A new leader starts without, and waits for new samples. */
interface Tracked extends Figures {
  uid: string;
  capacity: string;
  /** By `performance.now()`. Whoever grew it to that capacity, the growth had ended by then. */
  since: number;
}

/** Raises the request of each claim that has opted in, and is about to fill. */
export function autogrow(readings: Readings<Series>, intervalMs: number): Controller {
  const tracked = new Map<string, Tracked>();
  const leadMs = leadOf(intervalMs);
  /** A kubelet that hangs on a volume repeats its last sample for ever. */
  const freshAfter = (since: number): number => Math.max(since, performance.now() - 2 * leadMs);

  function judge(claim: Claim, since: number, { cache, dryRun }: Context): (Decision & Figures) | undefined {
    const seen = observe(claim, cache, readings);
    if (!seen) return undefined;
    if ('problem' in seen) return { state: 'InvalidAnnotation', warning: seen.problem };
    // A dry run has one sample, and takes it.
    const facts = { ...seen, leadMs, freshAfter: dryRun ? -Infinity : freshAfter(since) };
    return {
      ...decide(facts),
      sample: isOnLargerFileSystem(facts)
        ? undefined
        : decisiveSample(facts.series.map(({ answer }) => answer)),
      headroomBytes: Math.max(bytesIn(facts.policy.limit) - bytesIn(claim.request), 0),
    };
  }

  function isWorthWaking(key: string, series: Series): boolean {
    const last = tracked.get(key);
    if (!last) return false;
    if (last.state === 'Measuring')
      return !isSample(series.answer) || series.takenAfter >= freshAfter(last.since);
    return (
      last.state !== 'Enough' || !last.sample || isNews(series, last.sample, leadMs, freshAfter(last.since))
    );
  }

  return defineKeyedController({
    name: 'autogrow',
    keys: [indexBy(Claims, ({ metadata }) => keyOf(metadata))],
    watches: observed,
    access: [can(PersistentVolumeClaim, ['patch'])],
    triggers: [readings.trigger(isWorthWaking)],
    gauges: gaugesOf(tracked),
    async reconcile(key, context) {
      const [claim, last] = [context.cache.get(Claims, refOf(key)), tracked.get(key)];
      const isAsBefore = last && last.uid === claim?.metadata.uid && last.capacity === claim.capacity;
      const since = isAsBefore ? last.since : performance.now();
      const decision = claim?.volumeName ? judge(claim, since, context) : undefined;
      if (!claim || !decision) {
        tracked.delete(key);
        return ready();
      }

      const { state, warning } = decision.request
        ? await request(claim, decision.request, context)
        : decision;
      if (warning)
        context.event(PersistentVolumeClaim, claim, { type: 'Warning', reason: state, message: warning });
      const [{ metadata, capacity, lastGrowth }, { sample, headroomBytes }] = [claim, decision];
      tracked.set(key, { uid: metadata.uid, capacity, since, state, sample, headroomBytes, lastGrowth });
      // What denied it cannot be watched.
      return ready({ afterMs: state === DENIED ? intervalMs : undefined });
    },
  });
}

/** The request and its record are one write, so no crash can part them. */
async function request(
  claim: Claim,
  { record, cause }: Request,
  { api, event, log }: Context,
): Promise<Standing> {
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
  return { state: 'Growing' };
}
