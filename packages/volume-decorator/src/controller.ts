import {
  can,
  defineKeyedController,
  hasCode,
  indexBy,
  isTerminating,
  keyOf,
  messageOf,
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

    if (existing && !(await discard(existing, context))) {
      return waiting('Replacing', 'The runtime object of another claim of this name is still there');
    }
    const runtime = claim && (await create(claim, api));
    return runtime ? publish(runtime, claim, context) : ready();
  },
});

async function publish(runtime: Runtime, claim: Claim, context: Context): Promise<Outcome> {
  const situation = await observe(claim, context);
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

/** Deletes a runtime object whose claim is gone, so that no namesake inherits its history. True once it is gone. */
async function discard(runtime: Runtime, { api, cache }: Context): Promise<boolean> {
  if (isTerminating(runtime)) return false;
  const claim = await api.get(PersistentVolumeClaim, runtime.metadata);
  if (claim && belongsTo(runtime, claim)) return false;
  await api.delete(Runtime, runtime);
  return cache.get(Runtimes, runtime.metadata) === undefined;
}

/** Resolves to nothing where Kubernetes is clearing such objects away. */
async function create({ metadata, awaitedFinalizers }: Claim, api: Api): Promise<Runtime | undefined> {
  if (awaitedFinalizers?.some((name) => name === 'foregroundDeletion' || name === 'orphan')) return undefined;
  const { namespace, name, uid } = metadata;
  const ownerReferences = [{ apiVersion: 'v1', kind: PersistentVolumeClaim.kind, name, uid }];
  try {
    return await api.create(Runtime, { metadata: { namespace, name, ownerReferences } });
  } catch (error) {
    if (hasCode(error, 403) && messageOf(error).includes('being terminated')) return undefined;
    throw error;
  }
}
