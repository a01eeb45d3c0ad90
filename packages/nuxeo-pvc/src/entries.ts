import { sizeProblem, type InvalidClaim, type WantedClaim } from '@stowage/claims';
import type { ClaimTemplate, Nuxeo, StorageEntry } from './api.ts';

/** What a storage entry yields. */
type Meaning =
  | { type: 'wanted'; claim: WantedClaim }
  | { type: 'invalid'; claim: InvalidClaim }
  /** A `volumeSource` that names a claim. */
  | { type: 'mounted'; claim: { name: string } }
  /** Any other `volumeSource`. */
  | { type: 'none'; claim?: undefined };

const PRUNED =
  'is empty, but needs a name. If you gave one, the CRD nuxeos.appzygy.net has dropped it: ' +
  "install this controller's CRD, or set x-kubernetes-preserve-unknown-fields there, and apply the Nuxeo again";

// Forty node sets with every storage type.
const MAX_ENTRIES = 200;

export function whyTooMany({ spec }: Nuxeo): string | undefined {
  const count = spec.nodeSets.reduce((sum, { storage = [] }) => sum + storage.length, 0);
  if (count <= MAX_ENTRIES) return undefined;
  return `spec.nodeSets has ${count} storage entries, and the limit is ${MAX_ENTRIES}. Its claims are left as they are`;
}

/** The meaning of every storage entry, by node set. */
export function entriesOf({ spec }: Nuxeo): Meaning[][] {
  return spec.nodeSets.map(({ storage = [] }, i) =>
    storage.map((entry, j) => meaningOf(entry, `spec.nodeSets[${i}].storage[${j}]`)),
  );
}

/** The first match wins, as in the Nuxeo operator. */
function meaningOf(entry: StorageEntry, field: string): Meaning {
  const { volumeClaimTemplate: template, volumeSource: source = {} } = entry;
  if (template && !isUnset(template)) return fromTemplate(template, `${field}.volumeClaimTemplate`);
  if (Object.values<unknown>(source).every((value) => value === null)) return byDefault(entry, field);
  if (!source.persistentVolumeClaim) return { type: 'none' };
  const name = source.persistentVolumeClaim.claimName;
  if (!name) return invalid(undefined, `${field}.volumeSource.persistentVolumeClaim.claimName is required`);
  return { type: 'mounted', claim: { name } };
}

function byDefault({ storageType, size }: StorageEntry, field: string): Meaning {
  const name = `${storageType.toLowerCase()}-pvc`;
  const problem = sizeProblem(size);
  if (problem) return invalid(name, `${field}.size ${problem}`);
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: String(size) } } };
  return { type: 'wanted', claim: { name, field, spec } };
}

function fromTemplate({ metadata, spec = {} }: ClaimTemplate, field: string): Meaning {
  if (metadata && Object.keys(metadata).length === 0)
    return invalid(undefined, `${field}.metadata ${PRUNED}`);
  const { name, labels, annotations } = metadata ?? {};
  if (!name) return invalid(undefined, `${field}.metadata.name is required`);
  const [size, limit] = [spec.resources?.requests?.storage, spec.resources?.limits?.storage];
  const problem = sizeProblem(size);
  if (problem) return invalid(name, `${field}.spec.resources.requests.storage ${problem}`);
  const limitProblem = limit === undefined ? undefined : sizeProblem(limit);
  if (limitProblem) return invalid(name, `${field}.spec.resources.limits.storage ${limitProblem}`);
  if (!spec.accessModes?.length) return invalid(name, `${field}.spec.accessModes is required`);

  const limits = limit === undefined ? undefined : { storage: String(limit) };
  const resources = { requests: { storage: String(size) }, limits };
  return { type: 'wanted', claim: { name, labels, annotations, field, spec: { ...spec, resources } } };
}

function invalid(name: string | undefined, problem: string): Meaning {
  return { type: 'invalid', claim: { name, problem } };
}

/** Go clients write an unset template as `{metadata: {creationTimestamp: null}, spec: {resources: {}}, status: {}}`. */
function isUnset(template: ClaimTemplate): boolean {
  // The empty class is a choice: no class, and not the default one.
  return template.spec?.storageClassName === undefined && isZero(template);
}

function isZero(value: unknown): boolean {
  return !value || (typeof value === 'object' && Object.values(value).every(isZero));
}
