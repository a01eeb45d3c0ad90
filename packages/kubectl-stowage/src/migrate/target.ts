import { bytesOf, classNameOf, isLarger, sizeOf, specOf, type ClaimSpec } from '@stowage/claims';
import type { PersistentVolumeClaim } from '@stowage/reconcile';
import type { MigrateFlags } from './flags.ts';

/** What the person asks to change. */
type Changes = Pick<MigrateFlags, 'toClass' | 'size' | 'toAttributesClass'>;

/** The larger of what the claim asks for and what it has got. */
export function presentSize({ spec, status }: PersistentVolumeClaim): string {
  const capacity = status?.capacity?.['storage'] ?? '';
  return isLarger(capacity, sizeOf(spec)) ? capacity : sizeOf(spec);
}

/** Whether the spec has all that is asked for. Any of `sizes` counts as its size. */
export function satisfies(spec: ClaimSpec, sizes: readonly string[], changes: Changes): boolean {
  const { toClass, size, toAttributesClass } = changes;
  return (
    (toClass === undefined || toClass === spec.storageClassName) &&
    (size === undefined || sizes.map(bytesOf).includes(bytesOf(size))) &&
    (toAttributesClass === undefined || toAttributesClass === (spec.volumeAttributesClassName ?? ''))
  );
}

/**
 * The claim keeps all that is not to change, so that its manifest still applies. Its new volume is as large as the
 * old one, and a selector counts only within the class whose volumes it was written for.
 */
export function targetOf(
  claim: PersistentVolumeClaim,
  changes: Changes,
): { spec: ClaimSpec; volumeSpec: ClaimSpec } {
  const { volumeName, ...kept } = specOf(claim);
  const { toClass = classNameOf(claim), size, toAttributesClass } = changes;
  const sized = (storage: string): ClaimSpec['resources'] => ({
    ...kept.resources,
    requests: { ...kept.resources?.requests, storage },
  });
  return {
    spec: {
      ...kept,
      storageClassName: toClass,
      volumeAttributesClassName: toAttributesClass,
      resources: sized(size ?? sizeOf(kept)),
    },
    volumeSpec: {
      resources: sized(size ?? presentSize(claim)),
      selector: toClass === classNameOf(claim) ? kept.selector : undefined,
    },
  };
}
