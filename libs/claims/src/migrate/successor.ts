import type { Manifest, ObjectMeta, Patch, PersistentVolumeClaim } from '@stowage/reconcile';
import { MIGRATION_FAILED, RESTORE_MANAGERS } from '../core/keys.ts';
import { CLASS_ANNOTATION, type ClaimSpec } from '../core/spec.ts';
import type { Journal } from './journal-schema.ts';

// These speak of one binding. With `bind-completed`, say, a new claim would turn `Lost` before it gets its volume.
const OF_THE_BINDING = /^(pv|volume(\.beta|\.alpha)?)\.kubernetes\.io\//;

/** The metadata that passes from a claim to its successor. */
type KeptMetadata = Pick<ObjectMeta, 'labels' | 'annotations' | 'ownerReferences'>;

type Strings = Record<string, string>;
type Managers = NonNullable<ObjectMeta['managedFields']>;

export function keptMetadataOf({ metadata }: PersistentVolumeClaim): KeptMetadata {
  const { labels, ownerReferences } = metadata;
  const kept = Object.entries(metadata.annotations ?? {}).filter(
    ([key]) => key === CLASS_ANNOTATION || !(key === MIGRATION_FAILED || OF_THE_BINDING.test(key)),
  );
  return { labels, annotations: Object.fromEntries(kept), ownerReferences };
}

/** Who manages which field of a claim that was read from the server. The times would only go stale. */
export function managersOf({ metadata }: PersistentVolumeClaim): Managers {
  return (metadata.managedFields ?? [])
    .filter(({ subresource }) => !subresource)
    .map((entry) => ({ ...entry, time: undefined }))
    .sort((a, b) => String(a.manager).localeCompare(String(b.manager), 'en'));
}

/** The claim that takes the original name: on the old volume if the move is returning, else on the new one. */
export function successorFor(journal: Journal, volumeName: string): Manifest<PersistentVolumeClaim> {
  const { uid, spec, annotations, ...metadata } = journal.claim;
  const end = journal.phase === 'Returning' ? { spec, annotations: failureMarks(journal) } : journal.target;
  return {
    metadata: {
      ...metadata,
      annotations: { ...withClassOf(end.spec, annotations), ...end.annotations, [RESTORE_MANAGERS]: 'true' },
    },
    spec: { ...end.spec, volumeName },
  };
}

/** A manifest that names its class in the annotation could not add that to a claim later. */
export function withClassOf({ storageClassName = '' }: ClaimSpec, annotations: Strings = {}): Strings {
  return CLASS_ANNOTATION in annotations
    ? { ...annotations, [CLASS_ANNOTATION]: storageClassName }
    : annotations;
}

export function lacksManagers({ metadata }: PersistentVolumeClaim): boolean {
  return metadata.annotations?.[RESTORE_MANAGERS] !== undefined;
}

/** A create makes us the manager of every field, with which Helm's or kubectl's next apply would conflict. */
export function restoredManagers(
  { managers = [] }: Journal,
  claim: PersistentVolumeClaim,
): Patch<PersistentVolumeClaim> {
  const others = (claim.metadata.managedFields ?? []).filter(
    ({ fieldsV1 }) => !JSON.stringify(fieldsV1).includes(RESTORE_MANAGERS),
  );
  return { metadata: { annotations: { [RESTORE_MANAGERS]: null }, managedFields: [...others, ...managers] } };
}

/** What keeps the claim's owner from trying the same move again. */
export function failureMarks(journal: Journal): Record<string, string> {
  if (journal.phase !== 'Returning' || !journal.failed || !journal.owner) return {};
  return { [MIGRATION_FAILED]: `${journal.owner.wish} ${journal.reason}` };
}

export function failureOn({ metadata }: PersistentVolumeClaim): { wish: string; reason: string } | undefined {
  const [wish, ...words] = metadata.annotations?.[MIGRATION_FAILED]?.split(' ') ?? [];
  return wish === undefined ? undefined : { wish, reason: words.join(' ') };
}
