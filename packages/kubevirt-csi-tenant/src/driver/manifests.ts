import type {
  ClusterRole,
  ClusterRoleBinding,
  CSIDriver,
  Manifest,
  ServiceAccount,
} from '@stowage/reconcile';
import { DRIVER, DRIVER_NAMESPACE, PLUGIN } from '../api.ts';

export const csiDriver: Manifest<CSIDriver> = {
  metadata: { name: DRIVER },
  spec: {
    attachRequired: true,
    podInfoOnMount: true,
    // The server's defaults, spelled out so that a change to them counts as drift.
    fsGroupPolicy: 'ReadWriteOnceWithFSType',
    volumeLifecycleModes: ['Persistent'],
    requiresRepublish: false,
    storageCapacity: false,
  },
};

export const account: Manifest<ServiceAccount> = { metadata: { namespace: DRIVER_NAMESPACE, name: PLUGIN } };

/** In node mode the driver reads its own Node, and nothing else. */
export const role: Manifest<ClusterRole> = {
  metadata: { name: PLUGIN },
  rules: [{ apiGroups: [''], resources: ['nodes'], verbs: ['get'] }],
};

export const binding: Manifest<ClusterRoleBinding> = {
  metadata: { name: PLUGIN },
  roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: PLUGIN },
  subjects: [{ kind: 'ServiceAccount', ...account.metadata }],
};
