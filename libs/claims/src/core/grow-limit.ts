import { essentialsOf, type KubeObject, type ObjectMeta } from '@stowage/reconcile';
import { GROW_LIMIT, TOPOLVM_ENABLED, TOPOLVM_LIMIT } from './keys.ts';

/** A claim, its StatefulSet, its namespace and its class, as far as they exist. */
export type GrowScopes = readonly (KubeObject | undefined)[];

/** The annotation that says how far a claim grows by itself, with its value. The nearest counts. */
export function growLimitOf(scopes: GrowScopes): { key: string; value: string } | undefined {
  const stated = (object: KubeObject | undefined, key: string): { key: string; value: string }[] => {
    const value = object?.metadata.annotations?.[key]?.trim();
    return value ? [{ key, value }] : [];
  };
  const [claim, ...around] = scopes;
  const isEnabled = stated(scopes.at(-1), TOPOLVM_ENABLED)[0]?.value === 'true';
  return [
    ...stated(claim, GROW_LIMIT),
    ...(isEnabled ? stated(claim, TOPOLVM_LIMIT) : []),
    ...around.flatMap((object) => stated(object, GROW_LIMIT)),
  ][0];
}

/** The metadata for a view whose objects {@link growLimitOf} reads. */
export function withGrowLimit(object: KubeObject): ObjectMeta {
  const kept = Object.entries(object.metadata.annotations ?? {}).filter(([key]) =>
    [GROW_LIMIT, TOPOLVM_LIMIT, TOPOLVM_ENABLED].includes(key),
  );
  const metadata = essentialsOf(object);
  return kept.length > 0 ? { ...metadata, annotations: Object.fromEntries(kept) } : metadata;
}
