import {
  indexBy,
  keyOf,
  PersistentVolume,
  TerminalError,
  view,
  type Api,
  type Cache,
  type ObjectMeta,
  type Ref,
} from '@stowage/reconcile';
import { createHash } from 'node:crypto';
import type { ClaimSpec } from '../spec.ts';
import type { Copier } from './copier.ts';

/** Annotation on the old volume: the {@link Journal}, as JSON. */
export const JOURNAL = 'stowage.dev/migration';
/** Label on the old volume while the journal is open: the claim's {@link moveKeyOf}. */
export const MIGRATING = 'stowage.dev/migrating';
/** Label on the old volume after a move. */
export const MIGRATED_FROM = 'stowage.dev/migrated-from';
/** Finalizer: on the claim it keeps the name, and on the old volume the journal. */
export const HOLD = 'stowage.dev/migration';
/** Annotation on an owner's claim that is back on its old volume: the fingerprint of the spec that failed, and why. */
export const FAILED = 'stowage.dev/migration-failed';

/** The metadata that passes from a claim to its successor. */
export type KeptMetadata = Pick<ObjectMeta, 'labels' | 'annotations' | 'ownerReferences'>;

/** What a move has learned of its new volume. */
export interface NewVolume {
  name: string;
  /** A restored volume has another, and may hold what was written after the backup. */
  uid: string;
  /** For after the move. Until then it is retained. */
  reclaimPolicy: string;
  /** Whether the copier found it free of others' files. Absent until the copier has looked. */
  empty?: boolean;
}

/** What a move waits for. */
export interface Note {
  text: string;
  /** A person may have to act. */
  blocked?: boolean;
}

/** Where a move stands. Only `Copying` has a choice of what follows. */
export type Phase =
  | { phase: 'Copying' }
  | { phase: 'Committed' | 'Done'; newVolume: string }
  | { phase: 'Returning'; reason: string; failed: boolean };

const PHASES: unknown[] = ['Copying', 'Committed', 'Returning', 'Done'] satisfies Phase['phase'][];

/** All that it takes to end a move, from any state and without its owner. Stored, so it may only gain optional fields. */
export type Journal = Phase & {
  version: 1;
  /** The claim as it was. */
  claim: Required<Ref> & KeptMetadata & { uid: string; spec: ClaimSpec };
  /** The old volume's own, to which it returns if the move does. */
  reclaimPolicy: string;
  /** The claim's `managedFields`. */
  managers?: ObjectMeta['managedFields'];
  target: {
    /** Of the claim that takes the name. */
    spec: ClaimSpec;
    annotations?: Record<string, string>;
    /** What the new volume is asked for with, if not `spec`. */
    volumeSpec?: ClaimSpec;
    /** The class's. */
    reclaimPolicy: string;
    /** The copy runs in another namespace, so a claim of its own has the volume made in the real claim's. */
    provisioning?: { node?: string };
    volume?: NewVolume;
  };
  /** `tolerates` has the keys of taints. */
  copier: Copier & { image: string; deadlineSeconds: number; tolerates?: string[] };
  /** Who asked, unless a person did. `kind` is `Kind.group`, and `wish` the fingerprint of the wanted spec. */
  owner?: { kind: string; name: string; wish: string };
  note?: Note;
};

/** An old volume and its open journal. */
export interface Move {
  volume: PersistentVolume;
  journal: Journal;
}

/** Stands for a claim's name, which may be too long for a label. */
export function moveKeyOf(claim: Ref): string {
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

export function journalOn({ metadata }: PersistentVolume): Journal | undefined {
  try {
    const journal = JSON.parse(metadata.annotations?.[JOURNAL] ?? '') as Record<string, unknown>;
    const whole = ['claim', 'reclaimPolicy', 'target', 'copier'].every((part) => journal[part]);
    const known = journal['version'] === 1 && PHASES.includes(journal['phase']);
    return known && whole ? (journal as Journal) : undefined;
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

/** Conditional on the journal that was read, so of two parties that decide at once only one does. */
export async function record(api: Api, { volume }: Move, journal: Journal): Promise<Move> {
  const metadata = { annotations: { [JOURNAL]: JSON.stringify(journal) } };
  return { volume: await api.patch(PersistentVolume, volume, { metadata }), journal };
}
