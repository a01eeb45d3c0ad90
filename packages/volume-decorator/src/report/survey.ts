import { ClaimUsers, type MoveSummary } from '@stowage/claims';
import {
  PersistentVolume,
  PersistentVolumeClaim,
  refOf,
  view,
  type Cache,
  type Connection,
  type LabelSelector,
  type View,
} from '@stowage/reconcile';
import type { Status } from '../api.ts';
import { asClaim, type Claim } from '../facts/claim.ts';
import { belongsTo, Runtimes } from '../facts/runtime.ts';
import { asVolume, Volumes } from '../facts/volume.ts';
import { unclaimedIn } from '../moves.ts';
import { observed } from '../observe.ts';
import type { VolumeEntry } from './report.ts';

const StoredRuntimes = { ...Runtimes, optional: true };

/** What the report lacks when the caller may not list a kind. Any other is a workload. */
const WITHOUT: Record<string, string | undefined> = {
  PersistentVolume: 'volumes without a claim, how far a move is, or rollouts that will hang',
  VolumeAttachment: 'stale attachments',
  CSIDriver: 'which drivers never attach, so a RolloutDeadlock may be false',
  PersistentVolumeClaimRuntime: "the controller's history",
  StorageClass: 'classes that are missing',
  Node: 'where the kubelets are, or nodes that are gone',
};

export interface Scope {
  /** Absent for all namespaces. */
  namespace: string | undefined;
  selector: LabelSelector | undefined;
}

/** The cluster, as far as the caller may see it. */
export interface Survey {
  namespace: string | undefined;
  cache: Cache;
  sees: (view: View) => boolean;
  claims: Claim[];
  volumes: VolumeEntry[];
  moves: MoveSummary[];
  /** What the controller has stored for this very claim. */
  storedFor: (claim: Claim) => Status | undefined;
  notes: string[];
}

export async function survey(
  connection: Connection,
  scope: Scope,
  show: (progress: string) => void,
): Promise<Survey> {
  const { namespace, selector: labels } = scope;
  const Claims = view(PersistentVolumeClaim, { labels, project: asClaim });
  const ChosenVolumes = labels ? view(PersistentVolume, { labels, project: asVolume }) : Volumes;
  const sources = [...new Set<View>([Claims, ChosenVolumes, StoredRuntimes, ...observed])];
  const { cache, forbidden } = await connection.snapshot({
    sources,
    namespaces: namespace ? [namespace] : [],
    onProgress: (objects) => show(`Read ${objects} objects`),
  });
  const sees = (source: View): boolean => !forbidden.includes(source);

  // Without pods, every claim would look unused.
  const vital = [Claims, ClaimUsers]
    .filter((source) => !sees(source))
    .map(({ of }) => of.plural)
    .join(' or ');
  if (vital && namespace)
    throw new Error(`You may not list ${vital} in namespace ${namespace}. Choose another with -n`);
  if (vital) {
    const own = await survey(connection, { ...scope, namespace: connection.namespace }, show);
    const note = `You may not list ${vital} in all namespaces, so this is only ${connection.namespace}.`;
    return { ...own, notes: [note, ...own.notes] };
  }

  return {
    ...{ namespace, cache, sees },
    claims: cache.list(Claims),
    volumes: unclaimedIn(ChosenVolumes, cache).flatMap(
      ({ metadata: { name, creationTimestamp }, unclaimed }) => {
        const wanted = !namespace || refOf(unclaimed.formerClaim ?? '').namespace === namespace;
        return wanted ? { name, creationTimestamp, ...unclaimed } : [];
      },
    ),
    // From the journals, since a move leaves its claim's name free for a moment.
    moves: cache.list(Volumes).flatMap(({ move }) => {
      const wanted = move && (!namespace || move.claim.namespace === namespace);
      return wanted && (!labels || cache.get(Claims, move.claim)) ? move : [];
    }),
    storedFor: (claim) => {
      const runtime = cache.get(StoredRuntimes, claim.metadata);
      return runtime && belongsTo(runtime, claim) ? runtime.status : undefined;
    },
    notes: notesOn(sources.filter((source) => !sees(source))),
  };
}

function notesOn(forbidden: readonly View[]): string[] {
  const kinds = [...new Set(forbidden.map(({ of }) => of))];
  // Without volumes, no driver is known anyway.
  const told = kinds.filter(({ kind }) => kind !== 'CSIDriver' || !kinds.includes(PersistentVolume));
  const workloads = told.filter(({ kind }) => !WITHOUT[kind]).map(({ plural }) => plural);
  return [
    ...told.flatMap(({ kind, plural }) =>
      WITHOUT[kind] ? `You may not list ${plural}, so this cannot show ${WITHOUT[kind]}.` : [],
    ),
    ...(workloads.length > 0
      ? [`You may not list ${workloads.join(', ')}, so a claim that only these name shows as Unreferenced.`]
      : []),
  ];
}
