import type { KubeObject, Manifest } from '@stowage/reconcile';
import { settingsOf, STATED } from './settings.ts';

// A class lists the keys that came from the Tenant. The server's record of field owners cannot serve: after a
// take-over, the former operator owns the same keys for ever, and an apply would never remove them.
const RECORDS = { labels: 'stowage.dev/managed-labels', annotations: 'stowage.dev/managed-annotations' };

type Part = keyof typeof RECORDS;
export type Marks = Partial<Record<Part, Record<string, string>>>;

/** The manifest with these annotations, and with the record of its keys and settings. */
export function recorded<T extends KubeObject>(
  manifest: Manifest<T>,
  annotations: Record<string, string>,
): Manifest<T> {
  const record = (part: Part, values: object = {}): Record<string, string> => {
    const keys = Object.keys(values).sort().join(',');
    return keys ? { [RECORDS[part]]: keys } : {};
  };
  const { metadata } = manifest;
  const records = {
    ...record('labels', metadata.labels),
    ...record('annotations', annotations),
    [STATED]: JSON.stringify(settingsOf(manifest)),
  };
  return { ...manifest, metadata: { ...metadata, annotations: { ...annotations, ...records } } };
}

export function managedKeys({ annotations }: Marks, part: Part): string[] {
  const record = annotations?.[RECORDS[part]];
  return record === undefined ? [] : record.split(',');
}

/** The merge patch that removes the keys which the Tenant once set and no longer does, if there are any. */
export function withdrawal(
  current: Marks,
  wanted: Marks,
): Partial<Record<Part, Record<string, null>>> | undefined {
  const gone = (part: Part): [string, null][] =>
    managedKeys(current, part)
      .filter((key) => !managedKeys(wanted, part).includes(key))
      .map((key) => [key, null]);
  const [labels, annotations] = [gone('labels'), gone('annotations')];
  if (labels.length + annotations.length === 0) return undefined;
  return { labels: Object.fromEntries(labels), annotations: Object.fromEntries(annotations) };
}

/** The labels and annotations that other people have put on a class. */
export function foreignMarks(current: Marks): Marks {
  const foreign = (part: Part): Record<string, string> => {
    const ours = [...managedKeys(current, part), ...Object.values(RECORDS), STATED];
    return Object.fromEntries(Object.entries(current[part] ?? {}).filter(([key]) => !ours.includes(key)));
  };
  return { labels: foreign('labels'), annotations: foreign('annotations') };
}

/** The marks of both. Where they share a key, the second wins. */
export function overlaid(under: Marks, over: Marks): Marks {
  return {
    labels: { ...under.labels, ...over.labels },
    annotations: { ...under.annotations, ...over.annotations },
  };
}
