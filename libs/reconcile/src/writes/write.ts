import type { Client } from '../client/client.ts';
import type { Call } from '../client/call.ts';
import { ApiError } from '../client/errors.ts';
import type { JsonObject } from '../kinds/json.ts';
import { describe, type Kind } from '../kinds/kind.ts';
import { isTerminating, type KubeObject, type Ref } from '../kinds/object.ts';
import { ConflictError } from './errors.ts';

// An apply creates a missing object whatever version it names, and no stored object has this one.
const ONLY_IF_ABSENT = '1';

/** One write, as data. */
export interface Write {
  action: 'create' | 'apply' | 'patch' | 'status' | 'delete' | 'evict';
  kind: Kind;
  ref: Ref;
  /** The object that the write is conditional on. With none, the name must be free. */
  base: KubeObject | undefined;
  body: JsonObject;
}

/** Carries a write out, one way or another. A deletion resolves to nothing if the server returns no object. */
export type Commit = (write: Write) => Promise<KubeObject | undefined>;

export interface SendOptions extends Pick<Call, 'signal' | 'fence' | 'limiter'> {
  client: Client;
  fieldManager: string;
  dryRun?: boolean;
}

/** The one place that puts a write on the wire, and so the one place that guards it. */
export async function send(write: Write, options: SendOptions): Promise<KubeObject | undefined> {
  const { client, signal, fence, limiter } = options;
  try {
    const call = await callFor(write, options);
    const reply = (await client.call({ ...call, signal, fence, limiter })) as KubeObject;
    return reply.kind === 'Status' ? undefined : reply;
  } catch (cause) {
    if (!isConflict(cause, write)) throw cause;
    const what = write.base ? 'has changed since it was read' : 'already exists';
    throw new ConflictError(`${describe(write.kind, write.ref)} ${what}`, { cause });
  }
}

async function callFor({ action, kind, ref, base, body }: Write, options: SendOptions): Promise<Call> {
  const { client, fieldManager } = options;
  const dryRun = options.dryRun ? 'All' : undefined;
  const { namespace, name } = ref;
  const query = { fieldManager, dryRun };
  const { uid, resourceVersion } = base?.metadata ?? { resourceVersion: ONLY_IF_ABSENT };
  const guarded = (guard: JsonObject): JsonObject => ({
    ...body,
    metadata: { ...(body['metadata'] as JsonObject | undefined), ...guard },
  });
  const type = async (): Promise<JsonObject> => ({
    apiVersion: await client.apiVersionOf(kind),
    kind: kind.kind,
  });

  switch (action) {
    case 'create':
      return { verb: 'create', kind, namespace, query, body: { ...body, ...(await type()) } };
    case 'apply':
      return {
        verb: 'patch',
        ...{ kind, namespace, name },
        query: { ...query, force: 'true' },
        contentType: 'application/apply-patch+yaml',
        // Without the UID, an apply would bring a deleted object back.
        body: { ...guarded({ uid, resourceVersion }), ...(await type()) },
      };
    case 'patch':
    case 'status':
      return {
        verb: 'patch',
        ...{ kind, namespace, name, query },
        subresource: action === 'status' ? 'status' : undefined,
        contentType: 'application/merge-patch+json',
        body: guarded({ uid, resourceVersion }),
      };
    case 'delete':
      return {
        verb: 'delete',
        ...{ kind, namespace, name },
        body: {
          ...body,
          preconditions: { uid, resourceVersion },
          propagationPolicy: body['propagationPolicy'] ?? 'Background',
          dryRun: dryRun && [dryRun],
        },
      };
    case 'evict':
      return {
        verb: 'create',
        ...{ kind, namespace, name, query },
        subresource: 'eviction',
        // A budget's refusal looks like an overloaded server's.
        once: true,
        body: {
          apiVersion: 'policy/v1',
          kind: 'Eviction',
          metadata: { namespace, name },
          deleteOptions: { ...body, preconditions: { uid } },
        },
      };
  }
}

/** The server answers with the object also when a deletion, or the removal of its last finalizer, ended it. */
export function isGone({ action }: Write, reply: KubeObject | undefined): boolean {
  if (!reply || !isTerminating(reply)) return action === 'delete';
  const { finalizers = [], deletionGracePeriodSeconds } = reply.metadata;
  return finalizers.length === 0 && deletionGracePeriodSeconds === 0;
}

function isConflict(error: unknown, { base }: Write): boolean {
  if (!(error instanceof ApiError)) return false;
  if (error.code === 409) return true;
  // The object is gone, or a namesake has taken its place.
  return base !== undefined && (error.code === 404 || error.message.includes('metadata.uid: Invalid value'));
}
