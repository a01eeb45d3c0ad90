import {
  can,
  defineKeyedController,
  hasCode,
  indexBy,
  keyOf,
  PersistentVolumeClaim,
  ready,
  refOf,
  timestamp,
  view,
  waiting,
  type Api,
  type Context,
  type KubeObject,
  type Outcome,
} from '@stowage/reconcile';
import { PersistentVolumeClaimRuntime as Runtime } from './api.ts';
import { msUntilNextFinding } from './decisions/findings.ts';
import { statusOf } from './decisions/status.ts';
import { asClaim, type Claim } from './facts/claim.ts';
import { essentialsOf } from './facts/metadata.ts';
import { observe, observed } from './observe.ts';

/** While a claim has one of these finalizers, the garbage collector deletes or disowns its dependents. */
const COLLECTING = ['foregroundDeletion', 'orphan'];

const Claims = view(PersistentVolumeClaim, { project: asClaim });
const Runtimes = view(Runtime, {
  project: (runtime): Runtime => ({ metadata: essentialsOf(runtime), status: runtime.status }),
});

/** Keeps a PersistentVolumeClaimRuntime beside each claim, under the claim's name. */
export const decorator = defineKeyedController({
  name: 'persistentvolumeclaimruntime',
  keys: [Claims, Runtimes].map((objects) => indexBy<KubeObject>(objects, ({ metadata }) => keyOf(metadata))),
  watches: observed,
  access: [can(Runtime, ['create', 'delete']), can(Runtime, ['patch'], { subresource: 'status' })],
  async reconcile(key, context) {
    const { cache, api } = context;
    const ref = refOf(key);
    const claim = cache.get(Claims, ref);
    const existing = cache.get(Runtimes, ref);
    if (existing && claim && belongsTo(existing, claim)) return publish(existing, claim, context);
    if (!existing && !claim) return ready();

    // On a stale claim, a deletion would lose history, and the garbage collector would undo each creation.
    const live = await api.get(PersistentVolumeClaim, ref);
    if (live?.metadata.uid !== claim?.metadata.uid)
      return waiting('CacheBehind', 'The claim has come or gone');

    // A namesake must inherit nothing.
    if (existing) await api.delete(Runtime, existing);
    if (cache.get(Runtimes, ref))
      return waiting('Replacing', "Another claim's runtime object is still there");
    const runtime = live && (await create(live, api));
    return runtime && claim ? publish(runtime, claim, context) : ready();
  },
});

async function publish(runtime: Runtime, claim: Claim, context: Context): Promise<Outcome> {
  const situation = await observe(claim, runtime.status?.lastUsedBy !== undefined, context);
  const now = timestamp();
  const status = statusOf(situation, runtime.status, now);
  // By reason, since a message changes with each pod that comes or goes.
  const known = new Set(runtime.status?.findings.map(({ reason }) => reason));
  for (const finding of status.findings) {
    if (!known.has(finding.reason))
      context.event(PersistentVolumeClaim, claim, { type: 'Warning', ...finding });
  }
  await context.api.setStatus(Runtime, runtime, status);
  return ready({ afterMs: msUntilNextFinding(status.idleAttachments, now) });
}

function belongsTo({ metadata }: Runtime, claim: KubeObject): boolean {
  return metadata.ownerReferences?.some(({ uid }) => uid === claim.metadata.uid) ?? false;
}

/** Resolves to nothing where Kubernetes is clearing such objects away. */
async function create({ metadata }: KubeObject, api: Api): Promise<Runtime | undefined> {
  const { namespace, name, uid, deletionTimestamp, finalizers = [] } = metadata;
  if (deletionTimestamp && finalizers.some((finalizer) => COLLECTING.includes(finalizer))) return undefined;
  const ownerReferences = [{ apiVersion: 'v1', kind: PersistentVolumeClaim.kind, name, uid }];
  try {
    return await api.create(Runtime, { metadata: { namespace, name, ownerReferences } });
  } catch (error) {
    if (hasCode(error, 403) && error.causes.includes('NamespaceTerminating')) return undefined;
    throw error;
  }
}
