import {
  ClusterRole,
  ClusterRoleBinding,
  CSIDriver,
  DaemonSet,
  PersistentVolume,
  ServiceAccount,
  StorageClass,
} from '@stowage/reconcile';
import type { Scenario } from '@stowage/testing';
import { Tenant } from '../src/api.ts';
import { isDefault, operator, PARTS } from './support.ts';

/** What every exploration observes, and what must hold in all of them. */
export const everywhere: Omit<Scenario, 'steps'> = {
  operator,
  observe: [
    Tenant,
    CSIDriver,
    ServiceAccount,
    ClusterRole,
    ClusterRoleBinding,
    DaemonSet,
    StorageClass,
    PersistentVolume,
  ],
  invariants: {
    'there is at most one default class': (world) => world.list(StorageClass).filter(isDefault).length <= 1,
    'no part of the driver goes while it has a volume': (world, before) =>
      world.list(PersistentVolume).length === 0 ||
      PARTS.every(([kind, ref]) => world.get(kind, ref) ?? !before.get(kind, ref)),
  },
};
