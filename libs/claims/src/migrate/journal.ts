import {
  indexBy,
  keyOf,
  PersistentVolume,
  TerminalError,
  view,
  type Api,
  type Cache,
  type PersistentVolumeClaim,
  type Ref,
} from '@stowage/reconcile';
import { createHash } from 'node:crypto';
import { JOURNAL, MIGRATED_FROM, MIGRATING, MOVE_FINALIZER } from '../core/keys.ts';
import { journalProblems, type Journal } from './journal-schema.ts';

/** An old volume and its open journal. */
export interface Move {
  volume: PersistentVolume;
  journal: Journal;
}

/** Stands for a claim's name, which may be too long for a label. */
function moveKeyOf(claim: Ref): string {
  return createHash('sha256').update(keyOf(claim)).digest('hex').slice(0, 32);
}

/** The volumes whose journal is open. */
export const MovingVolumes = view(PersistentVolume, {
  labels: { matchExpressions: [{ key: MIGRATING, operator: 'Exists' }] },
});

const byMoveKey = indexBy(MovingVolumes, ({ metadata }) => metadata.labels?.[MIGRATING]);

/** `undefined` unless the journal is open. One that cannot be read throws, and so still guards the claim's name. */
export function moveOn(volume: PersistentVolume | undefined): Move | undefined {
  if (volume?.metadata.labels?.[MIGRATING] === undefined) return undefined;
  const journal = journalOn(volume);
  if (journal) return { volume, journal };
  throw new TerminalError(
    'UnreadableJournal',
    `The annotation ${JOURNAL} of volume ${volume.metadata.name} is damaged, or from a later release`,
  );
}

/** The claim as it was when the move began, whether or not it still exists. */
export function claimOf({ claim: { spec, ...metadata } }: Journal): PersistentVolumeClaim {
  return { metadata: { ...metadata, resourceVersion: '', creationTimestamp: '' }, spec };
}

export function journalOn({ metadata }: PersistentVolume): Journal | undefined {
  try {
    const journal = JSON.parse(metadata.annotations?.[JOURNAL] ?? '') as Journal;
    return journalProblems(journal).length === 0 ? journal : undefined;
  } catch {
    return undefined;
  }
}

export function cachedMove(cache: Cache, claim: Ref): Move | undefined {
  return moveOn(cache.find(byMoveKey, moveKeyOf(claim))[0]);
}

export async function liveMove(api: Api, claim: Ref): Promise<Move | undefined> {
  const labels = { matchLabels: { [MIGRATING]: moveKeyOf(claim) } };
  return moveOn((await api.list(PersistentVolume, { labels }))[0]);
}

/** A volume whose journal cannot be read comes without one. */
export async function openMoves(api: Api): Promise<{ volume: PersistentVolume; journal?: Journal }[]> {
  const volumes = await api.list(PersistentVolume, { labels: MovingVolumes.labels });
  return volumes.map((volume) => ({ volume, journal: journalOn(volume) }));
}

/** Conditional on the journal that was read, so of two parties that decide at once only one does. */
export async function record(api: Api, { volume }: Move, journal: Journal): Promise<Move> {
  const metadata = { annotations: { [JOURNAL]: JSON.stringify(journal) } };
  return { volume: await api.patch(PersistentVolume, volume, { metadata }), journal };
}

/** The first write of a move. From here on the journal drives it, and the old volume outlives any claim. */
export async function openMove(api: Api, { volume, journal }: Move): Promise<Move> {
  const opened = await api.patch(PersistentVolume, volume, {
    metadata: {
      labels: { [MIGRATING]: moveKeyOf(journal.claim), [MIGRATED_FROM]: null },
      annotations: { [JOURNAL]: JSON.stringify(journal) },
      finalizers: [...new Set([...(volume.metadata.finalizers ?? []), MOVE_FINALIZER])],
    },
    spec: { persistentVolumeReclaimPolicy: 'Retain' },
  });
  return { volume: opened, journal };
}
