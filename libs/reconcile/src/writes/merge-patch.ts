import { field, isJsonObject, sameJson, type JsonObject } from '../kinds/json.ts';

/** Applies a JSON merge patch (RFC 7386). */
export function merged(target: unknown, patch: unknown): unknown {
  if (!isJsonObject(patch)) return patch;
  const result = new Map(Object.entries(isJsonObject(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) result.delete(key);
    else if (value !== undefined) result.set(key, merged(result.get(key), value));
  }
  return Object.fromEntries(result);
}

/** The merge patch that turns one object into the other. */
export function difference(from: JsonObject, to: JsonObject): JsonObject {
  const changes = [...new Set([...Object.keys(from), ...Object.keys(to)])]
    .map((key) => [key, field(from, key), field(to, key)] as const)
    .filter(([, before, after]) => !sameJson(before, after))
    .map(([key, before, after]): [string, unknown] => [
      key,
      isJsonObject(before) && isJsonObject(after) ? difference(before, after) : (after ?? null),
    ]);
  return Object.fromEntries(changes);
}
