import { isLarger, sizeProblem } from '../core/quantity.ts';
import { CLASS_ANNOTATION, differences, sizeOf, type ClaimSpec } from '../core/spec.ts';

/** A claim that an owner wants in its namespace. */
export interface WantedClaim {
  name: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  /** The size is a minimum. A field that is left out is the server's to choose, and is never compared. */
  spec: ClaimSpec;
  /** Where the owner asks for it, such as `spec.storage[0]`, for messages. */
  field: string;
}

/** An entry of the owner's spec that makes no sense. It is reported, and protects its claim. */
export interface InvalidClaim {
  /** If the entry does not even tell this, it may mean any claim, and so none is deleted as unwanted. */
  name?: string;
  /** A sentence that names the field. */
  problem: string;
}

/** Leaves one wanted claim for each name, with the largest size that is asked for. Any other disagreement is invalid. */
export function mergeByName(entries: readonly (WantedClaim | InvalidClaim)[]): {
  wanted: WantedClaim[];
  invalid: InvalidClaim[];
} {
  const byName = new Map<string, WantedClaim>();
  const invalid: InvalidClaim[] = [];
  const disputed = new Set<string>();
  for (const entry of entries.map(checked)) {
    if ('problem' in entry) {
      invalid.push(entry);
      continue;
    }
    const { name, field } = entry;
    const earlier = byName.get(name) ?? entry;
    const points = disagreements(earlier, entry);
    if (points.length > 0) {
      disputed.add(name);
      const problem = `${earlier.field} and ${field} both describe claim ${name}, but disagree on ${points.join(', ')}`;
      invalid.push({ name, problem });
    }
    byName.set(name, {
      ...(isLarger(sizeOf(entry.spec), sizeOf(earlier.spec)) ? entry : earlier),
      labels: { ...earlier.labels, ...entry.labels },
      annotations: { ...earlier.annotations, ...entry.annotations },
    });
  }
  return { wanted: [...byName.values()].filter(({ name }) => !disputed.has(name)), invalid };
}

/** With a valid size, and its class in the field: the annotation could never change on a claim. */
function checked(entry: WantedClaim | InvalidClaim): WantedClaim | InvalidClaim {
  if ('problem' in entry) return entry;
  const problem = sizeProblem(sizeOf(entry.spec));
  if (problem) return { name: entry.name, problem: `The size of ${entry.field} ${problem}` };
  const { [CLASS_ANNOTATION]: storageClassName, ...annotations } = entry.annotations ?? {};
  if (storageClassName === undefined) return entry;
  return { ...entry, annotations, spec: { ...entry.spec, storageClassName } };
}

function disagreements(a: WantedClaim, b: WantedClaim): string[] {
  const fields = [...differences(a.spec, b.spec), ...differences(b.spec, a.spec)].map(({ field }) => field);
  if (a.spec.volumeAttributesClassName !== b.spec.volumeAttributesClassName)
    fields.push('volumeAttributesClassName');
  const keys = (['labels', 'annotations'] as const).flatMap((part) => {
    const others = new Map(Object.entries(b[part] ?? {}));
    return Object.entries(a[part] ?? {})
      .filter(([key, value]) => (others.get(key) ?? value) !== value)
      .map(([key]) => `${part}.${key}`);
  });
  return [...new Set(fields), ...keys];
}
