import {
  ConflictError,
  isTerminating,
  PersistentVolume,
  type Api,
  type Kind,
  type KubeObject,
} from '@stowage/reconcile';
import type { Cluster } from '../control-plane/cluster.ts';
import { eventually } from '../control-plane/eventually.ts';
import { asRestored, comesBack } from './velero.ts';

/** What `restore` takes. */
export interface RestoreOptions {
  /** The kinds to lose, in the order in which they come back. A function among them is awaited in its turn. */
  order: readonly (Kind | (() => unknown))[];
  /** Chooses the objects, on a cluster that other tests share. Default: all of these kinds. */
  only?: (object: KubeObject, kind: Kind) => boolean;
}

/**
 * Backs objects up, loses them, and restores them as Velero does. The storage behind volumes stays as it is.
 * Stop your controllers first, or they will take the loss for deletions.
 *
 * @example
 * await manager.stop();
 * await restore(cluster, { order: [PersistentVolume, () => cluster.run(operator), PersistentVolumeClaim, Backup] });
 */
export async function restore(
  { api }: Pick<Cluster, 'api'>,
  { order, only = () => true }: RestoreOptions,
): Promise<void> {
  const kinds = order.filter((turn) => typeof turn !== 'function');
  const list = async (kind: Kind): Promise<KubeObject[]> =>
    (await api.list(kind)).filter((object) => only(object, kind));
  const backup = new Map(await Promise.all(kinds.map(async (kind) => [kind, await list(kind)] as const)));

  // Volumes go first, so that none is ever released and reclaimed.
  await lose(api, kinds.includes(PersistentVolume) ? [PersistentVolume] : [], list);
  await lose(api, kinds, list);

  for (const turn of order) {
    if (typeof turn === 'function') await turn();
    else for (const object of backup.get(turn)?.filter(comesBack) ?? []) await bringBack(api, turn, object);
  }
}

async function lose(api: Api, kinds: Kind[], list: (kind: Kind) => Promise<KubeObject[]>): Promise<void> {
  const remove = async (kind: Kind, object: KubeObject): Promise<void> => {
    if (kind === PersistentVolume)
      object = await api.patch(PersistentVolume, object, {
        spec: { persistentVolumeReclaimPolicy: 'Retain' },
      });
    if (isTerminating(object)) object = await api.patch(kind, object, { metadata: { finalizers: null } });
    await api.delete(kind, object, { gracePeriodSeconds: 0 });
  };
  await eventually(async () => {
    const left = await Promise.all(
      kinds.map(async (kind) => (await list(kind)).map((object) => ({ kind, object }))),
    );
    await Promise.allSettled(left.flat().map(({ kind, object }) => remove(kind, object)));
    const [first] = left.flat();
    if (first)
      throw new Error(`Cannot remove ${first.kind.kind} ${first.object.metadata.name} to restore it`);
  });
}

async function bringBack(api: Api, kind: Kind, object: KubeObject): Promise<void> {
  try {
    await api.create(kind, asRestored(object));
  } catch (error) {
    // Velero leaves alone whatever has taken the name in the meantime.
    if (error instanceof ConflictError) return;
    throw error;
  }
  const { managedFields } = object.metadata;
  await eventually(async () => {
    const restored = await api.get(kind, object.metadata);
    if (restored) await api.patch(kind, restored, { metadata: { managedFields } });
  });
}
