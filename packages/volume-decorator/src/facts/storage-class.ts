import { withGrowLimit } from '@stowage/claims';
import { StorageClass, view, type KubeObject } from '@stowage/reconcile';

/** What the decisions read of a StorageClass. */
export interface Class extends KubeObject {
  /** Absent if its volumes are made by hand. */
  provisioner: string | undefined;
  waitsForPod: boolean;
  allowsExpansion: boolean;
}

export const Classes = view(StorageClass, { project: asClass });

export function asClass(storageClass: StorageClass): Class {
  const { provisioner, volumeBindingMode, allowVolumeExpansion = false } = storageClass;
  return {
    metadata: withGrowLimit(storageClass),
    provisioner: provisioner === 'kubernetes.io/no-provisioner' ? undefined : provisioner,
    waitsForPod: volumeBindingMode === 'WaitForFirstConsumer',
    allowsExpansion: allowVolumeExpansion,
  };
}
