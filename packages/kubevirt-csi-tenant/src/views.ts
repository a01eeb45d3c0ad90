import {
  ClusterRole,
  ClusterRoleBinding,
  CSIDriver,
  DaemonSet,
  Deployment,
  Namespace,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  ServiceAccount,
  view,
  VolumeAttachment,
} from '@stowage/reconcile';
import {
  DRIVER,
  DRIVER_NAMESPACE,
  PLUGIN,
  VolumeSnapshot,
  VolumeSnapshotClass,
  VolumeSnapshotContent,
} from './api.ts';

// These are limited by name and not by namespace: a Role could not exist while the namespace is missing.
export const TheDriver = view(CSIDriver, { name: DRIVER });
export const TheAccount = view(ServiceAccount, { name: PLUGIN });
export const TheRole = view(ClusterRole, { name: PLUGIN });
export const TheBinding = view(ClusterRoleBinding, { name: PLUGIN });
export const TheDaemonSet = view(DaemonSet, { name: PLUGIN });
export const TheNamespace = view(Namespace, { name: DRIVER_NAMESPACE });

export const LEGACY_CONTROLLER = { namespace: DRIVER_NAMESPACE, name: 'kubevirt-csi-controller' };
export const LegacyController = view(Deployment, { name: LEGACY_CONTROLLER.name, metadataOnly: true });

export const Nodes = view(Node, {
  project: ({ metadata, spec }): Node => ({ metadata, spec: { providerID: spec?.providerID } }),
});

export const Volumes = view(PersistentVolume, {
  project: ({ metadata, spec = {} }): PersistentVolume => {
    const { storageClassName, claimRef, nodeAffinity, csi } = spec;
    return { metadata, spec: { storageClassName, claimRef, nodeAffinity, csi } };
  },
});

export const Claims = view(PersistentVolumeClaim, {
  project: ({ metadata, spec, status }): PersistentVolumeClaim => ({
    metadata,
    spec: { storageClassName: spec?.storageClassName, volumeName: spec?.volumeName },
    status: { phase: status?.phase },
  }),
});

export const Attachments = view(VolumeAttachment, {
  project: ({ metadata, spec }): VolumeAttachment => ({ metadata, spec }),
});

export const SnapshotClasses = view(VolumeSnapshotClass, { optional: true });
export const Snapshots = view(VolumeSnapshot, {
  optional: true,
  project: ({ metadata, spec }) => ({ metadata, spec }),
});
export const SnapshotContents = view(VolumeSnapshotContent, {
  optional: true,
  project: ({ metadata, spec }) => ({ metadata, spec }),
});
