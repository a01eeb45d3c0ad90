import type { PersistentVolumeClaim } from '@stowage/reconcile';
import { createHash } from 'node:crypto';
import { MADE_FROM } from './keys.ts';
import { bytesOf, isLarger } from './quantity.ts';

/** The `spec` of a PersistentVolumeClaim. */
export type ClaimSpec = NonNullable<PersistentVolumeClaim['spec']>;

/** Each field that is fixed at creation, in one spelling. `undefined` means that the spec leaves it to the server. */
const IMMUTABLE: Record<string, (spec: ClaimSpec) => unknown> = {
  storageClassName: (spec) => spec.storageClassName,
  accessModes: (spec) => spec.accessModes && [...new Set(spec.accessModes)].sort(),
  volumeMode: (spec) => spec.volumeMode ?? 'Filesystem',
  volumeName: (spec) => (spec.volumeName === '' ? undefined : spec.volumeName),
  selector: (spec) => canonical(spec.selector),
  dataSource: (spec) => canonical(spec.dataSource),
  dataSourceRef: (spec) => canonical(spec.dataSourceRef),
  'resources.limits.storage': (spec) => bytesOf(spec.resources?.limits?.['storage'])?.toString(),
};

export function sizeOf(spec: ClaimSpec | undefined): string {
  return (spec?.resources?.requests?.['storage'] ?? '').trim();
}

/** The larger of what the claim asks for and what it has got. */
export function presentSize({ spec, status }: PersistentVolumeClaim): string {
  const capacity = status?.capacity?.['storage'] ?? '';
  return isLarger(capacity, sizeOf(spec)) ? capacity : sizeOf(spec);
}

/** The old spelling of `storageClassName`, which Kubernetes still prefers to the field. */
export const CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';

/** The name of a claim's class, or a volume's; `''` for none. */
export function classNameOf({
  metadata,
  spec,
}: {
  metadata: { annotations?: Record<string, string> };
  spec?: { storageClassName?: string };
}): string {
  return metadata.annotations?.[CLASS_ANNOTATION] ?? spec?.storageClassName ?? '';
}

/** The claim's spec, with its class in the field. */
export function specOf(claim: PersistentVolumeClaim): ClaimSpec {
  return { ...claim.spec, storageClassName: classNameOf(claim) };
}

/** A field in which two specs differ, with both values as text. */
interface Difference {
  field: string;
  wanted: string;
  actual: string;
}

/** The immutable fields that `wanted` states and `actual` does not meet. */
export function differences(wanted: ClaimSpec, actual: ClaimSpec): Difference[] {
  const shown = (value: unknown): string => (value ? JSON.stringify(value) : 'none');
  return Object.entries(IMMUTABLE)
    .filter(([, read]) => read(wanted) !== undefined)
    .map(([field, read]) => ({ field, wanted: shown(read(wanted)), actual: shown(read(actual)) }))
    .filter((values) => values.wanted !== values.actual);
}

/** The same for any two spellings of a spec. It is stored on claims, so what goes into it must not change. */
export function fingerprint(spec: ClaimSpec): string {
  const stated = Object.entries(IMMUTABLE)
    .map(([field, read]) => [field, read(spec)])
    .filter(([, value]) => value !== undefined);
  const text = JSON.stringify([String(bytesOf(sizeOf(spec))), stated]);
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

/** The annotations that a claim needs for {@link isOutdated} to tell a changed spec from a webhook's edits. */
export function originMarks(spec: ClaimSpec): Record<string, string> {
  return { [MADE_FROM]: fingerprint(spec) };
}

/**
 * Whether an unbound claim is still as it was made, and from another spec than this one. A restored claim is not as it
 * was made: it names its volume, or the snapshot that its data comes from.
 */
export function isOutdated(claim: PersistentVolumeClaim, spec: ClaimSpec): boolean {
  const own = specOf(claim);
  const origin = claim.metadata.annotations?.[MADE_FROM];
  if (!origin) {
    const hasContent = own.volumeName ?? own.selector ?? own.dataSourceRef ?? own.dataSource;
    return !hasContent && differences(spec, own).length > 0;
  }
  const attributes = new Set([own, spec].flatMap((one) => one.volumeAttributesClassName ?? []));
  // Only the fingerprint shows that the spec has dropped a field.
  const hasChanged = origin !== fingerprint(spec) || attributes.size > 1;
  return hasChanged && beforeDefaulting(own).some((stated) => fingerprint(stated) === origin);
}

/** What may have been sent: the server fills in a class, and copies either spelling of a data source to the other. */
function beforeDefaulting(spec: ClaimSpec): ClaimSpec[] {
  return [spec.storageClassName, undefined].flatMap((storageClassName) =>
    [{}, { dataSource: undefined }, { dataSourceRef: undefined }].map((source) => ({
      ...spec,
      storageClassName,
      ...source,
    })),
  );
}

/** The value with its keys in order, and without the empty parts that the server may add or drop. */
function canonical(value: unknown): unknown {
  if (value === null) return undefined;
  if (typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.length > 0 ? value.map(canonical) : undefined;
  const entries = Object.entries(value)
    .map(([key, part]): [string, unknown] => [key, canonical(part)])
    // The core group is spelled both ways, whereas an empty label value means something.
    .filter(([key, part]) => part !== undefined && !(key === 'apiGroup' && part === ''))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
