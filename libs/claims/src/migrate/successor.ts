import type { Manifest, ObjectMeta, PersistentVolumeClaim } from '@stowage/reconcile';
import { MIGRATION_FAILED } from '../core/keys.ts';
import { LACKS_MANAGERS } from '../core/managers.ts';
import { CLASS_ANNOTATION, type ClaimSpec } from '../core/spec.ts';
import type { Journal } from './journal-schema.ts';

// These speak of one binding. With `bind-completed`, say, a new claim would turn `Lost` before it gets its volume.
const OF_THE_BINDING = /^(pv|volume(\.beta|\.alpha)?)\.kubernetes\.io\//;

/** The metadata that passes from a claim to its successor. */
type KeptMetadata = Pick<ObjectMeta, 'labels' | 'annotations' | 'ownerReferences'>;

type Strings = Record<string, string>;

export function keptMetadataOf({ metadata }: PersistentVolumeClaim): KeptMetadata {
  const { labels, ownerReferences } = metadata;
  const kept = Object.entries(metadata.annotations ?? {}).filter(
    ([key]) => key === CLASS_ANNOTATION || !(key === MIGRATION_FAILED || OF_THE_BINDING.test(key)),
  );
  return { labels, annotations: Object.fromEntries(kept), ownerReferences };
}

/** The claim that takes the original name: on the old volume if the move is returning, else on the new one. */
export function successorFor(journal: Journal, volumeName: string): Manifest<PersistentVolumeClaim> {
  const { uid, spec, annotations, ...metadata } = journal.claim;
  const end = journal.phase === 'Returning' ? { spec, annotations: failureMarks(journal) } : journal.target;
  return {
    metadata: {
      ...metadata,
      annotations: { ...withClassOf(end.spec, annotations), ...end.annotations, ...LACKS_MANAGERS },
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

/** What keeps the claim's owner from trying the same move again. */
export function failureMarks(journal: Journal): Record<string, string> {
  if (journal.phase !== 'Returning' || !journal.failed || !journal.owner) return {};
  return { [MIGRATION_FAILED]: `${journal.owner.wish} ${journal.reason}` };
}

export function failureOn({ metadata }: PersistentVolumeClaim): { wish: string; reason: string } | undefined {
  const [wish, ...words] = metadata.annotations?.[MIGRATION_FAILED]?.split(' ') ?? [];
  return wish === undefined ? undefined : { wish, reason: words.join(' ') };
}
