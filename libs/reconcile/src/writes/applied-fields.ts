import { field, isJsonObject, sameJson, type JsonObject } from '../kinds/json.ts';
import type { KubeObject } from '../kinds/object.ts';

/**
 * Whether applying the manifest would surely change nothing: the server records that we own exactly the
 * manifest's fields, and they hold the manifest's values. `false` only means that the server must be asked.
 */
export function isApplied(manifest: JsonObject, current: KubeObject, fieldManager: string): boolean {
  const owned = ownedFields(current, fieldManager);
  // Nobody owns an object's identity.
  const metadata = omit(manifest['metadata'] as JsonObject, ['name', 'namespace']);
  const fields = omit(manifest, ['apiVersion', 'kind', 'metadata']);
  return agrees(Object.keys(metadata).length > 0 ? { ...fields, metadata } : fields, current, owned);
}

/** The server's record of the fields that the manager has applied. */
export function ownedFields({ metadata }: KubeObject, fieldManager: string): unknown {
  return metadata.managedFields?.find(
    ({ manager, operation, subresource }) =>
      manager === fieldManager && operation === 'Apply' && !subresource,
  )?.fieldsV1;
}

/** Walks the wanted value, the stored value and the record of ownership (`FieldsV1`) side by side. */
function agrees(wanted: unknown, stored: unknown, owned: unknown): boolean {
  if (!isJsonObject(owned)) return false;
  const parts = Object.keys(owned).filter((part) => part !== '.');
  if (parts.length === 0) return sameJson(wanted, stored);
  if (Array.isArray(wanted)) {
    return (
      Array.isArray(stored) && wanted.length === parts.length && itemsAgree(wanted, stored, parts, owned)
    );
  }
  return (
    isJsonObject(wanted) &&
    Object.keys(wanted).length === parts.length &&
    Object.entries(wanted).every(([name, value]) => agrees(value, field(stored, name), owned[`f:${name}`]))
  );
}

/** Others' items may stand between ours, but ours must be in our order. */
function itemsAgree(wanted: unknown[], stored: unknown[], parts: string[], owned: JsonObject): boolean {
  const ours = stored.flatMap((item) => {
    const part = parts.find((candidate) => identifies(candidate, item));
    return part === undefined ? [] : [{ item, owned: owned[part] }];
  });
  return ours.length === wanted.length && ours.every((our, i) => agrees(wanted[i], our.item, our.owned));
}

/** A list's item is recorded as `k:{its key fields}` or `v:its value`. */
function identifies(part: string, item: unknown): boolean {
  if (!/^[kv]:/.test(part)) return false;
  const identity: unknown = JSON.parse(part.slice(2));
  if (part.startsWith('v:') || !isJsonObject(identity)) return sameJson(identity, item);
  return Object.entries(identity).every(([name, value]) => sameJson(value, field(item, name)));
}

function omit(object: JsonObject, names: string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([name]) => !names.includes(name)));
}
