import { expect } from '@jest/globals';
import {
  ClusterRole,
  ClusterRoleBinding,
  conditionOf,
  CSIDriver,
  DaemonSet,
  isTerminating,
  PersistentVolume,
  ServiceAccount,
  StorageClass,
  type Api,
  type Kind,
  type KubeObject,
  type Ref,
} from '@stowage/reconcile';
import { actionsOn, eventually, type Stage } from '@stowage/testing';
import { volumeAffinity } from '../src/affinity.ts';
import { Tenant } from '../src/api.ts';
import { tenants } from '../src/controller.ts';

export const BIN = 'packages/kubevirt-csi-tenant/dist/stowage-kubevirt-csi-tenant.js';
export const NAMESPACE = 'kubevirt-csi-driver';
export const TENANT = { name: 'tenant' };
export const PLUGIN = { namespace: NAMESPACE, name: 'kubevirt-csi-node' };
export const DEFAULT = 'storageclass.kubernetes.io/is-default-class';
export const PARTS: [Kind, Ref][] = [
  [CSIDriver, { name: 'csi.kubevirt.io' }],
  [ServiceAccount, PLUGIN],
  [ClusterRole, { name: PLUGIN.name }],
  [ClusterRoleBinding, { name: PLUGIN.name }],
  [DaemonSet, PLUGIN],
];

export const operator = () => ({
  name: 'stowage-kubevirt-csi-tenant',
  controllers: [tenants('quay.io'), volumeAffinity],
});

export const volume = (name: string, spec = {}) => ({
  metadata: { name },
  spec: {
    capacity: { storage: '1Gi' },
    accessModes: ['ReadWriteOnce'],
    csi: { driver: 'csi.kubevirt.io', volumeHandle: name },
    ...spec,
  },
});

export const isDefault = (object?: KubeObject) => object?.metadata.annotations?.[DEFAULT] === 'true';

/** What an administrator does, outlasting conflicts with the controllers. */
export function administrator(api: Api, until: Stage['until'] = eventually) {
  const { existing, gone, edit, remove } = actionsOn(api, until);
  const shows = (kind: Kind, ref: Ref, fields: Record<string, unknown>) =>
    until(async () => expect(await api.get(kind, ref)).toMatchObject(fields));

  /** Waits for the Tenant's current spec to be reported with this reason. */
  const reported = (reason = 'Ready', ref = TENANT) =>
    until(async () => {
      const tenant = await existing(Tenant, ref);
      const ready = conditionOf(tenant, 'Ready');
      expect(ready).toMatchObject({ reason, observedGeneration: tenant.metadata.generation });
      return { ...tenant.status!, message: ready!.message };
    });

  // The server turns a spec that an apply has emptied into null, and then refuses it.
  const setSpec = (spec: object) =>
    until(() => api.apply(Tenant, { metadata: TENANT, spec: { storageClasses: [], ...spec } }));

  return {
    existing,
    gone,
    edit,
    remove,
    shows,
    reported,
    setSpec,
    storageClass: (name: string) => existing(StorageClass, { name }),
    ask: async (spec: object, reason?: string) => {
      await setSpec(spec);
      return reported(reason);
    },
    /** Volumes go without waiting for the controller that protects them. */
    clear: (...kinds: Kind[]) =>
      until(async () => {
        let left = 0;
        for (const kind of kinds) {
          for (const object of await api.list(kind)) {
            left++;
            if (kind === PersistentVolume && isTerminating(object))
              await api.patch(kind, object, { metadata: { finalizers: null } });
            else await api.delete(kind, object);
          }
        }
        return left === 0;
      }),
  };
}
