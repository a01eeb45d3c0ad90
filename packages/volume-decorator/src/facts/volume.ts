import { diskOf, homeOwnerOf, moveSummaryOf, type HomeOwner, type MoveSummary } from '@stowage/claims';
import {
  essentialsOf,
  isTerminating,
  type CSIDriver,
  type KubeObject,
  PersistentVolume,
  view,
  type VolumeAttachment,
} from '@stowage/reconcile';
import { soleNodeOf, type NodeLabel } from './node.ts';
import { asUnclaimed, type Unclaimed } from './unclaimed.ts';

/** What the decisions read of a PersistentVolume. */
export interface Volume extends KubeObject {
  driver: string | undefined;
  /** It is of a built-in type that is mounted without being attached. */
  neverAttached: boolean;
  /** The one node that can reach it. */
  node: NodeLabel | undefined;
  /** The move that is copying from it. */
  move: MoveSummary | undefined;
  unclaimed: Unclaimed | undefined;
  home: HomeOwner | undefined;
  /** What is at stake, once it has been deleted. */
  deletion: { erasesDisk: boolean; disk: string | undefined } | undefined;
}

export const Volumes = view(PersistentVolume, { project: asVolume });

export function asVolume(volume: PersistentVolume): Volume {
  const { csi, hostPath, local, nfs } = volume.spec ?? {};
  return {
    metadata: essentialsOf(volume),
    driver: csi?.driver,
    neverAttached: (hostPath ?? local ?? nfs) !== undefined,
    node: soleNodeOf(volume),
    move: moveSummaryOf(volume),
    unclaimed: asUnclaimed(volume),
    home: homeOwnerOf(volume),
    deletion: isTerminating(volume)
      ? { erasesDisk: volume.spec?.persistentVolumeReclaimPolicy !== 'Retain', disk: diskOf(volume) }
      : undefined,
  };
}

/** What the decisions read of a CSIDriver. */
export interface Driver extends KubeObject {
  neverAttaches: boolean;
}

export function asDriver(driver: CSIDriver): Driver {
  return { metadata: essentialsOf(driver), neverAttaches: driver.spec.attachRequired === false };
}

/** What the decisions read of a VolumeAttachment. Only its absence proves that the volume is detached. */
export interface Attachment extends KubeObject {
  volumeName: string | undefined;
  node: string;
  attachError: string | undefined;
  detachError: string | undefined;
}

export function asAttachment(attachment: VolumeAttachment): Attachment {
  const { spec, status } = attachment;
  return {
    metadata: essentialsOf(attachment),
    volumeName: spec.source.persistentVolumeName,
    node: spec.nodeName,
    attachError: status?.attachError?.message,
    detachError: status?.detachError?.message,
  };
}
