import { ClaimUsers, OtherWorkloads, ResourceQuota, Workloads } from '@stowage/claims';
import {
  keyOf,
  PersistentVolume,
  PersistentVolumeClaim,
  StatefulSet,
  StorageClass,
  view,
  type Connection,
  type Kind,
  type KubeObject,
  type Snapshot,
  type View,
} from '@stowage/reconcile';
import { Claims } from '../facts/claim.ts';
import { Runtimes } from '../facts/runtime.ts';
import { observed } from '../observe.ts';
import { Snapshots } from './snapshots.ts';

export const StoredRuntimes = { ...Runtimes, optional: true };
export const Quotas = view(ResourceQuota, {});

/** The kinds of which the report reads more than the controller's views keep. */
const WHOLE: readonly Kind[] = [PersistentVolumeClaim, PersistentVolume, StatefulSet, StorageClass];

/** What the report lacks when the caller may not list a kind. Any other is a workload. */
const WITHOUT: Record<string, string | undefined> = {
  PersistentVolume:
    'volumes without a claim, reclaim policies, how far a move is, or rollouts that will hang',
  VolumeAttachment: 'failed or stale attachments',
  CSIDriver: 'which drivers never attach, so a RolloutDeadlock may be false',
  PersistentVolumeClaimRuntime: "the controller's history",
  StorageClass: 'why a claim is pending, or which can grow',
  Node: 'where the kubelets are, or nodes that are gone',
  Namespace: 'a grow-limit that is set on a namespace',
  Event: 'failures to provision or to mount',
  ResourceQuota: 'quota headroom',
  VolumeSnapshot: 'snapshots',
};

/** The cluster, as far as the caller may see it. */
export interface Survey extends Pick<Snapshot, 'cache' | 'assume'> {
  /** Empty for all. */
  namespaces: readonly string[];
  sees: (view: View) => boolean;
  /** The objects of a kind in {@link WHOLE}, by their keys. */
  whole: <T extends KubeObject>(kind: Kind<T>) => ReadonlyMap<string, T>;
  seesAllUsers: boolean;
  notes: string[];
}

export async function survey(
  connection: Connection,
  namespaces: readonly string[],
  show: (progress: string) => void,
): Promise<Survey> {
  const sources: View[] = [Claims, StoredRuntimes, Quotas, Snapshots, ...observed, ...OtherWorkloads];
  const whole = new Map(WHOLE.map(({ kind }) => [kind, new Map<string, KubeObject>()]));
  const { cache, forbidden, assume } = await connection.snapshot({
    sources,
    namespaces,
    onObject: (object) => {
      // Half of each object, which nothing reads. Copying the rest would slow the report by a tenth.
      delete object.metadata.managedFields;
      whole.get(object.kind ?? '')?.set(keyOf(object.metadata), object);
    },
    onProgress: (objects) => show(`Read ${objects} objects`),
  });
  const sees = (source: View): boolean => !forbidden.includes(source);

  // Without pods, every claim would look unused.
  const vital = [Claims, ClaimUsers]
    .filter((source) => !sees(source))
    .map(({ of }) => of.plural)
    .join(' or ');
  if (vital && namespaces.length > 0)
    throw new Error(
      `You may not list ${vital} in namespace ${namespaces.join(' or ')}. Choose another with -n`,
    );
  if (vital) {
    const own = await survey(connection, [connection.namespace], show);
    const note = `You may not list ${vital} in all namespaces, so this is only ${connection.namespace}.`;
    return { ...own, notes: [note, ...own.notes] };
  }

  return {
    ...{ namespaces, cache, assume, sees },
    whole: <T>({ kind }: Kind) => whole.get(kind) as Map<string, T>,
    seesAllUsers: [...Object.values(Workloads), ...OtherWorkloads].every(sees),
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
      ? [
          `You may not list ${workloads.join(', ')}, so a claim that only these name shows as Unreferenced, and nothing as freeable.`,
        ]
      : []),
  ];
}
