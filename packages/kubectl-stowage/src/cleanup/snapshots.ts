// Some storage, such as Longhorn and ZFS, keeps a snapshot inside its volume, and deletes the two together.
import { isGoing } from '@stowage/claims';
import {
  builtin,
  essentialsOf,
  indexBy,
  keyOf,
  someOf,
  view,
  type Connection,
  type KubeObject,
  type PersistentVolume,
  type Ref,
} from '@stowage/reconcile';

/** It names the volume itself. A VolumeSnapshot names only a claim, which has had several. */
interface VolumeSnapshotContent extends KubeObject {
  spec: { driver: string; source: { volumeHandle?: string }; volumeSnapshotRef: Ref };
}

const Contents = view(
  builtin<VolumeSnapshotContent>(
    'snapshot.storage.k8s.io/v1',
    'VolumeSnapshotContent',
    'volumesnapshotcontents',
    'Cluster',
  ),
  { optional: true, project: (content) => ({ metadata: essentialsOf(content), spec: content.spec }) },
);
const contentsByHandle = indexBy(Contents, ({ spec }) => spec.source.volumeHandle);

/** Resolves to a function that tells, of each of the volumes, what its snapshots have against deleting it. */
export async function snapshotDoubts(
  { snapshot }: Connection,
  volumes: readonly PersistentVolume[],
): Promise<(volume: PersistentVolume) => string | undefined> {
  const { cache, forbidden } = await snapshot({
    sources: volumes.some(({ spec }) => spec?.csi) ? [Contents] : [],
  });
  return (volume) => {
    const csi = volume.spec?.csi;
    if (!csi || isGoing(volume)) return undefined;
    if (forbidden.length > 0) return 'you may not list volumesnapshotcontents, so it may have snapshots';
    const names = cache
      .find(contentsByHandle, csi.volumeHandle)
      .filter(({ spec }) => spec.driver === csi.driver)
      .map(({ spec }) => keyOf(spec.volumeSnapshotRef));
    if (names.length === 0) return undefined;
    return `its storage may delete its snapshots with it: ${someOf(names)}`;
  };
}
