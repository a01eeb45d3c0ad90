import type { Manifest, PersistentVolumeClaim } from '@stowage/reconcile';
import { FAILED, type Heritage, type Journal } from './journal.ts';

// These speak of one binding. With `bind-completed`, say, a new claim would turn `Lost` before it gets its volume.
const OF_THE_BINDING = /^(pv|volume(\.beta|\.alpha)?)\.kubernetes\.io\//;

export function heritageOf({ metadata }: PersistentVolumeClaim): Heritage {
  const { labels, ownerReferences } = metadata;
  const kept = Object.entries(metadata.annotations ?? {}).filter(
    ([key]) => key !== FAILED && !OF_THE_BINDING.test(key),
  );
  return { labels, annotations: Object.fromEntries(kept), ownerReferences };
}

/** The claim that takes the original name: on the old volume if the move is returning, else on the new one. */
export function successorFor(journal: Journal, volumeName: string): Manifest<PersistentVolumeClaim> {
  const { uid, spec, annotations, ...metadata } = journal.claim;
  const end = journal.phase === 'Returning' ? { spec, annotations: failureMarks(journal) } : journal.target;
  return {
    metadata: { ...metadata, annotations: { ...annotations, ...end.annotations } },
    spec: { ...end.spec, volumeName },
  };
}

/** What keeps the claim's owner from trying the same move again. */
export function failureMarks(journal: Journal): Record<string, string> {
  if (journal.phase !== 'Returning' || !journal.failed || !journal.owner) return {};
  return { [FAILED]: `${journal.owner.wish} ${journal.reason}` };
}

export function failureOn({ metadata }: PersistentVolumeClaim): { wish: string; reason: string } | undefined {
  const [wish, ...words] = metadata.annotations?.[FAILED]?.split(' ') ?? [];
  return wish === undefined ? undefined : { wish, reason: words.join(' ') };
}
