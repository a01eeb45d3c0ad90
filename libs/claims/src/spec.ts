import type { PersistentVolumeClaim } from '@stowage/reconcile';
import { createHash } from 'node:crypto';
import { bytesOf } from './quantity.ts';

/** The `spec` of a PersistentVolumeClaim. */
export type ClaimSpec = NonNullable<PersistentVolumeClaim['spec']>;

/** Each field that is fixed at creation, in one spelling. `undefined` means that the spec leaves it to the server. */
const IMMUTABLE: Record<string, (spec: ClaimSpec) => unknown> = {
  storageClassName: (spec) => spec.storageClassName,
  accessModes: (spec) => spec.accessModes && [...new Set(spec.accessModes)].sort(),
  volumeMode: (spec) => spec.volumeMode ?? 'Filesystem',
  volumeName: (spec) => (spec.volumeName === '' ? undefined : spec.volumeName),
  selector: (spec) => essence(spec.selector),
  dataSource: (spec) => essence(spec.dataSource),
  dataSourceRef: (spec) => essence(spec.dataSourceRef),
  'resources.limits.storage': (spec) => bytesOf(spec.resources?.limits?.['storage'])?.toString(),
};

export function sizeOf(spec: ClaimSpec | undefined): string {
  return (spec?.resources?.requests?.['storage'] ?? '').trim();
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

/** The value with its keys in order, and without the empty parts that the server may add or drop. */
function essence(value: unknown): unknown {
  if (value === null) return undefined;
  if (typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.length > 0 ? value.map(essence) : undefined;
  const entries = Object.entries(value)
    .map(([key, part]): [string, unknown] => [key, essence(part)])
    // The core group is spelled both ways, whereas an empty label value means something.
    .filter(([key, part]) => part !== undefined && !(key === 'apiGroup' && part === ''))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
