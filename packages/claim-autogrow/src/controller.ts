import { isOfLargerFileSystem, isSample, type Readings } from '@stowage/kubelet-stats';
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
import { isDeepStrictEqual } from 'node:util';
import { Claims, type Claim } from './claim.ts';
import { decide, type Decision, type Request, type Standing } from './decisions/decide.ts';
import { leadOf, needsOf } from './decisions/needs.ts';
import type { Policy } from './decisions/policy.ts';
import type { Series } from './decisions/series.ts';
import { bytesIn } from './decisions/sizes.ts';
import { gaugesOf, type Judged } from './gauges.ts';
import { LAST_GROWTH } from './keys.ts';
import { observe, observed } from './observe.ts';
import { setOf } from './peers.ts';

const DENIED = 'RequestDenied';

/** What is remembered of a claim that has opted in. A new leader starts without, and waits for new samples. */
interface Tracked extends Judged {
  uid: string;
  capacity: number;
  /** To change a set's templates is to delete it for a moment, and its annotations with it. */
  hasSet: boolean;
  /** By `performance.now()`, since when all three have been so. Only a later sample counts. */
  since: number;
}

/** Raises the request of each claim that has opted in, and is about to fill. */
export function autogrow(readings: Readings<Series>, intervalMs: number): Controller {
  const tracked = new Map<string, Tracked>();
  const leadMs = leadOf(intervalMs);
  /** A kubelet that hangs on a volume repeats its last sample for ever. */
  const freshAfter = (since: number): number => Math.max(since, performance.now() - 2 * leadMs);

  let latest: Policy | undefined;
  /** Claims in a row mostly have equal policies, whose copies would be a tenth of the heap. */
  const shared = (policy: Policy): Policy =>
    latest && isDeepStrictEqual(policy, latest) ? latest : (latest = policy);

  /** Most samples leave a claim where it stands, and are not worth a reconcile. */
  function matters(key: string, series: Series): boolean {
    const last = tracked.get(key);
    if (!last?.policy) return false;
    if (!isSample(series.answer) || isOfLargerFileSystem(series.answer, last.capacity)) return true;
    if (series.takenAfter < freshAfter(last.since)) return last.state !== 'Measuring';
    return last.state !== 'Enough' || needsOf(series, last.policy, leadMs).length > 0;
  }

  return defineKeyedController({
    name: 'autogrow',
    keys: [indexBy(Claims, ({ metadata }) => keyOf(metadata))],
    watches: observed,
    access: [can(PersistentVolumeClaim, ['patch'])],
    triggers: [readings.trigger(matters)],
    gauges: gaugesOf(tracked, readings),
    async reconcile(key, context) {
      const claim = context.cache.get(Claims, refOf(key));
      const set = claim && setOf(claim, context.cache);
      const seen = claim?.volumeName ? observe(claim, set, context.cache, readings) : undefined;
      if (!claim || !seen) {
        tracked.delete(key);
        return ready();
      }

      const [last, { uid }, capacity] = [tracked.get(key), claim.metadata, bytesIn(claim.capacity)];
      const hasSet = set !== undefined;
      const isAsBefore = last?.uid === uid && last.capacity === capacity && last.hasSet === hasSet;
      const since = isAsBefore ? last.since : performance.now();
      const policy = 'problem' in seen ? undefined : shared(seen.policy);
      // A dry run has one sample, and takes it.
      const timing = { leadMs, freshAfter: context.dryRun ? -Infinity : freshAfter(since) };
      const decision: Decision =
        'problem' in seen
          ? { state: 'InvalidAnnotation', warning: seen.problem }
          : decide({ ...seen, ...timing });
      const { state, warning } = decision.request
        ? await request(claim, decision.request, context)
        : decision;
      if (warning)
        context.event(PersistentVolumeClaim, claim, { type: 'Warning', reason: state, message: warning });
      tracked.set(key, { uid, capacity, hasSet, since, state, policy });
      // What denied it cannot be watched.
      return ready({ afterMs: state === DENIED ? intervalMs : undefined });
    },
  });
}

/** The request and its record are one write, so no crash can part them. */
async function request(
  claim: Claim,
  { record, smaller, cause }: Request,
  context: Context,
): Promise<Standing> {
  try {
    await context.api.patch(PersistentVolumeClaim, claim, {
      metadata: { annotations: { [LAST_GROWTH]: JSON.stringify(record) } },
      spec: { resources: { requests: { storage: record.size } } },
    });
  } catch (error) {
    // A LimitRange, a quota with scopes, an admission policy or a webhook.
    if (![400, 403, 422].some((code) => hasCode(error, code))) throw error;
    const [size, ...rest] = smaller;
    if (size) return request(claim, { record: { ...record, size }, smaller: rest, cause }, context);
    return { state: DENIED, warning: `The API server denies it more: ${messageOf(error)}` };
  }
  const message = `${record.refused ? 'Lowered' : 'Raised'} its request from ${claim.request} to ${record.size}, since ${cause}`;
  const notice = record.refused
    ? ({ type: 'Warning', reason: 'ResizeRefused' } as const)
    : ({ type: 'Normal', reason: 'Growing' } as const);
  context.event(PersistentVolumeClaim, claim, { ...notice, message });
  context.log.info('Changed the request', { from: claim.request, to: record.size, cause });
  return { state: 'Growing' };
}
