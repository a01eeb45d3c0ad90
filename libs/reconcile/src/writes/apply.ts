import { hasCode } from '../client/errors.ts';
import { asJson, sameJson, type JsonObject } from '../kinds/json.ts';
import { describe, resourceOf, type Kind } from '../kinds/kind.ts';
import { isTerminating, type KubeObject } from '../kinds/object.ts';
import type { ApplyOptions } from './api.ts';
import { isApplied, ownedFields } from './applied-fields.ts';
import { ConflictError } from './errors.ts';
import { digest, type Recent } from './recent.ts';
import type { Commit, Write } from './write.ts';

export interface Applier {
  fieldManager: string;
  commit: Commit;
  /** A server dry run. */
  check: Commit;
  /** Applies that the server is known to make nothing of. */
  noOps: Recent;
}

/** Applies only what would change something, judging locally where it can and by a dry run where it cannot. */
export async function apply(
  write: Write,
  applier: Applier,
  { replace }: ApplyOptions<KubeObject>,
): Promise<KubeObject | undefined> {
  const { fieldManager, commit, check, noOps } = applier;
  const { base, body } = write;
  if (!base) return commit(write);
  const question = digest([body, comparable(base)]);
  if (isApplied(body, base, fieldManager) || noOps.has(question)) return base;

  let result: KubeObject | undefined;
  try {
    result = await check(write);
  } catch (error) {
    if (!replace || !isInvalidField(error)) throw error;
    return recreate({ ...write, base }, applier, replace);
  }
  if (!result || !sameJson(comparable(result), comparable(base))) return commit(write);
  // A field that we share with another party does not change when we give it up, but must go once they do too.
  const owned = ownedFields(base, fieldManager);
  if (owned && !sameJson(owned, ownedFields(result, fieldManager))) return commit(write);
  noOps.set(question, true);
  return base;
}

/** The server records who applied `stringData`, but stores `data`, so it would never remove a key. */
export function applicable(kind: Kind, manifest: object): JsonObject {
  const body = asJson(manifest) as JsonObject;
  if (resourceOf(kind) !== 'secrets' || !body['stringData']) return body;
  const { stringData, data, ...rest } = body as { stringData: Record<string, string>; data?: object };
  const encoded = Object.entries(stringData).map(
    ([key, text]) => [key, Buffer.from(text).toString('base64')] as const,
  );
  return { ...rest, data: { ...data, ...Object.fromEntries(encoded) } };
}

/** An admission policy or a webhook that forbids an update is not to be got round by deleting. */
function isInvalidField(error: unknown): boolean {
  if (!hasCode(error, 422) || error.message.startsWith('admission webhook')) return false;
  // Any other cause, such as a missing field, comes of merging with someone's edit.
  return (
    error.causes.length > 0 && error.causes.every((cause) => /^FieldValue(Invalid|Forbidden)$/.test(cause))
  );
}

/** A manifest that is invalid as an update and valid as a new object differs in something immutable. */
async function recreate(
  write: Write & { base: KubeObject },
  { commit, check }: Applier,
  replace: NonNullable<ApplyOptions<KubeObject>['replace']>,
): Promise<KubeObject | undefined> {
  const { kind, ref, base } = write;
  if (isTerminating(base))
    throw new Error(`${describe(kind, ref)} can be replaced once it has finished deleting`);
  try {
    await check({ ...write, action: 'create', base: undefined });
  } catch (error) {
    // The server validates before it looks whether the name is free.
    if (!(error instanceof ConflictError)) throw error;
  }
  if (typeof replace === 'function') await replace(base);
  await commit({ ...write, action: 'delete', body: {} });
  return commit({ ...write, base: undefined });
}

/** All that an apply can change, apart from the server's bookkeeping. */
function comparable(object: KubeObject): JsonObject {
  const metadata = { ...object.metadata, resourceVersion: undefined, managedFields: undefined };
  return { ...object, metadata, status: undefined };
}
