import { usersByClaim } from '@stowage/claims';
import type { Readings } from '@stowage/kubelet-stats';
import {
  can,
  defineKeyedController,
  hasCode,
  indexBy,
  isTerminating,
  keyOf,
  PersistentVolumeClaim,
  ready,
  refOf,
  timestamp,
  waiting,
  type Api,
  type Context,
  type Controller,
  type KubeObject,
  type Notice,
  type Outcome,
  type OwnerReference,
  type Ref,
} from '@stowage/reconcile';
import { PersistentVolumeClaimRuntime as Runtime, type Finding, type Usage } from './api.ts';
import { statusToStore } from './decisions/status-to-store.ts';
import { statusOf } from './decisions/status.ts';
import { DISABLED, usageOf } from './decisions/usage.ts';
import { Claims, type Claim } from './facts/claim.ts';
import { belongsTo, Runtimes } from './facts/runtime.ts';
import { sentenceOf } from './findings/finding.ts';
import { gauges } from './gauges.ts';
import { confirmVolume, observe, observed, withoutStalePods } from './observe.ts';

/** While a claim has one of these finalizers, the garbage collector deletes or disowns its dependents. */
const COLLECTING = ['foregroundDeletion', 'orphan'];

const STATUS_DROPPED: Notice = {
  type: 'Warning',
  reason: 'StatusDropped',
  message: `The CRD ${Runtime.plural}.${Runtime.group} drops the fields of status. Install this controller's CRD`,
};

export interface DecoratorOptions {
  nearlyFullPercent: number;
  /** Absent if usage is turned off. */
  readings: Readings<Usage> | undefined;
}

/** Keeps a PersistentVolumeClaimRuntime beside each claim, under the claim's name. */
export function decorator(options: DecoratorOptions): Controller {
  return defineKeyedController({
    name: 'persistentvolumeclaimruntime',
    keys: [
      ...[Claims, Runtimes].map((objects) => indexBy<KubeObject>(objects, ({ metadata }) => keyOf(metadata))),
      // A key that has yet to run has read nothing, so a pod's change would leave it waiting behind the first list.
      usersByClaim,
    ],
    watches: observed,
    access: [can(Runtime, ['create', 'patch', 'delete']), can(Runtime, ['patch'], { subresource: 'status' })],
    triggers: options.readings ? [options.readings.trigger()] : [],
    gauges,
    reconcile: (key, context) => reconcile(refOf(key), context, options),
  });
}

async function reconcile(ref: Ref, context: Context, options: DecoratorOptions): Promise<Outcome> {
  const { cache, api } = context;
  const claim = cache.get(Claims, ref);
  const existing = cache.get(Runtimes, ref);
  if (existing && claim && belongsTo(existing, claim))
    return publish(await adopt(existing, claim, api), claim, context, options);
  if (!existing && !claim) return ready();

  // On a stale claim, a deletion would lose history, and the garbage collector would undo each creation.
  const live = await api.get(PersistentVolumeClaim, ref);
  if (live?.metadata.uid !== claim?.metadata.uid) return waiting('CacheBehind', 'The claim has come or gone');

  // A namesake must inherit nothing.
  if (existing) await api.delete(Runtime, existing);
  if (cache.get(Runtimes, ref)) return waiting('Replacing', "Another claim's runtime object is still there");
  const runtime = live && (await create(live, api));
  return runtime && claim ? publish(runtime, claim, context, options) : ready();
}

async function publish(
  runtime: Runtime,
  claim: Claim,
  { cache, api, event }: Context,
  { readings, nearlyFullPercent }: DecoratorOptions,
): Promise<Outcome> {
  const previous = runtime.status;
  const seen = await confirmVolume(observe(claim, cache), api);
  const facts = previous?.lastUsedBy ? seen : await withoutStalePods(seen, api);
  const current = readings ? usageOf(facts, readings.of, previous?.usage) : DISABLED;
  const usage = statusToStore(previous?.usage, current, nearlyFullPercent);
  const now = timestamp();
  const { status, changesInMs } = statusOf(facts, { previous, now, usage, nearlyFullPercent });
  // By reason, since a message changes with each pod that comes or goes.
  const known = new Set(previous?.findings.filter(isTrouble).map(({ reason }) => reason));
  for (const finding of status.findings.filter(isTrouble)) {
    const { reason } = finding;
    if (!known.has(reason))
      event(PersistentVolumeClaim, claim, { type: 'Warning', reason, message: sentenceOf(finding) });
  }
  const stored = await api.setStatus(Runtime, runtime, status);
  if (!stored.status?.use) event(Runtime, runtime, STATUS_DROPPED);
  return ready({ afterMs: changesInMs });
}

function isTrouble({ severity }: Finding): boolean {
  return severity !== 'info';
}

/** Resolves to nothing where Kubernetes is clearing such objects away. */
async function create(claim: KubeObject, api: Api): Promise<Runtime | undefined> {
  const { namespace, name, deletionTimestamp, finalizers = [] } = claim.metadata;
  if (deletionTimestamp && finalizers.some((finalizer) => COLLECTING.includes(finalizer))) return undefined;
  try {
    return await api.create(Runtime, { metadata: { namespace, name, ownerReferences: ownedBy(claim) } });
  } catch (error) {
    if (hasCode(error, 403) && error.causes.includes('NamespaceTerminating')) return undefined;
    throw error;
  }
}

/** The garbage collector would disown it again while the claim is being deleted. */
async function adopt(runtime: Runtime, claim: Claim, api: Api): Promise<Runtime> {
  if (runtime.metadata.ownerReferences || isTerminating(claim)) return runtime;
  return api.patch(Runtime, runtime, { metadata: { ownerReferences: ownedBy(claim) } });
}

function ownedBy({ metadata: { name, uid } }: KubeObject): OwnerReference[] {
  return [{ apiVersion: 'v1', kind: PersistentVolumeClaim.kind, name, uid }];
}
