import {
  DaemonSet,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StatefulSet,
  StorageClass,
  type Api,
  type Kind,
  type KubeObject,
  type Manifest,
  type Ref,
} from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import assert from 'node:assert/strict';
import type { ControllerName } from '../../workspace.ts';
import { CLAIM_SPEC, clientMountSpec, podFor } from '../manifests.ts';
import { ClientMount, Nuxeo, Pool, Request, Runtime, Tenant } from '../stage.ts';

export const NAMESPACES = ['east', 'west', 'compute-01', 'kubevirt-csi-driver'];
const USERS = 7;
const PATIENCE = { withinMs: 180_000 };

/** Changes something, waits for the controller to follow, and throws if an invariant is broken. */
export type Round = (round: number) => Promise<void>;

export const CHURN: Record<ControllerName, (api: Api) => Round> = {
  'userdata-volumes': (api) => {
    const { put, until, remove } = patiently(api);
    const homes = new Map<string, string>();
    return async (round) => {
      const user = `user-${round % USERS}`;
      const metadata = { namespace: round % 2 ? 'east' : 'west', name: `home-${round}` };
      await put(Pool, {
        metadata: { name: 'homes' },
        spec: { claimTemplate: CLAIM_SPEC, namespaceSelector: {} },
      });
      await put(Request, { metadata, spec: { pool: 'homes', user } });
      const claim = await until(PersistentVolumeClaim, metadata, ({ status }) => status?.phase === 'Bound');
      const volume = claim.spec?.volumeName ?? '';
      assert.equal(volume, homes.get(user) ?? volume, `${user} got another volume`);
      assert.equal(new Set(homes.set(user, volume).values()).size, homes.size, 'Two users share a volume');
      await remove(Request, metadata);
      const volumes = await eventually(() => api.list(PersistentVolume), PATIENCE);
      for (const home of homes.values()) {
        const phase = volumes.find((found) => found.metadata.name === home)?.status?.phase;
        assert.match(phase ?? 'gone', /Bound|Released/, `${home} is ${phase ?? 'gone'}`);
      }
    };
  },

  'nuxeo-pvc': (api) => {
    const { put, until, remove } = patiently(api);
    const metadata = { namespace: 'east', name: 'archive' };
    let first: string | undefined;
    return async (round) => {
      const size = `${1001 + round}M`;
      await put(Nuxeo, {
        metadata,
        spec: { nodeSets: [{ name: 'web', replicas: 1, storage: [{ storageType: 'Binaries', size }] }] },
      });
      const claim = await until(
        PersistentVolumeClaim,
        { ...metadata, name: 'binaries-pvc' },
        ({ status }) => status?.capacity?.['storage'] === size.replace(/000M$/, 'G'),
      );
      assert.equal(claim.metadata.uid, (first ??= claim.metadata.uid), "The Nuxeo's claim was replaced");
      if (round % 5 === 4) await remove(Nuxeo, metadata);
    };
  },

  'kubevirt-csi-tenant': (api) => {
    const { put, until } = patiently(api);
    let first: string | undefined;
    return async (round) => {
      const reclaimPolicy = round % 2 ? 'Retain' : 'Delete';
      const storageClasses = ['fast', `class-${round}`].map((infraStorageClassName) => ({
        infraStorageClassName,
        reclaimPolicy,
      }));
      await put(Tenant, { metadata: { name: 'tenant' }, spec: { storageClasses } });
      await until(StorageClass, { name: 'kubevirt-fast' }, (found) => found.reclaimPolicy === reclaimPolicy);
      await until(StorageClass, { name: `kubevirt-class-${round}` });
      const { metadata } = await until(DaemonSet, {
        namespace: 'kubevirt-csi-driver',
        name: 'kubevirt-csi-node',
      });
      assert.deepEqual(
        [metadata.uid, metadata.generation],
        [(first ??= metadata.uid), 1],
        'The plugin was disturbed',
      );
    };
  },

  'volume-decorator': (api) => {
    const { put, until, remove, gone } = patiently(api);
    return async (round) => {
      const metadata = { namespace: 'west', name: `data-${round}` };
      await put(PersistentVolumeClaim, { metadata, spec: CLAIM_SPEC });
      await put(Pod, podFor(metadata, 'node-a'));
      await until(Runtime, metadata, ({ status }) => status?.use === 'InUse');
      await remove(Pod, metadata);
      await until(Runtime, metadata, ({ status }) => status?.use === 'Unreferenced');
      await remove(PersistentVolumeClaim, metadata);
      await gone(Runtime, metadata);
    };
  },

  'dws-clientmount': (api) => {
    const { put, until, remove } = patiently(api);
    return async (round) => {
      const metadata = { namespace: 'compute-01', name: `job-${round}` };
      for (const state of ['mounted', 'unmounted']) {
        await put(ClientMount, { metadata, spec: clientMountSpec(state) });
        await until(
          ClientMount,
          metadata,
          ({ status }) => status?.allReady === true && status.mounts?.[0]?.state === state,
        );
      }
      await remove(ClientMount, metadata);
    };
  },

  // There is no kubelet, so it is a new replica that grows.
  'claim-autogrow': (api) => {
    const { put, until, remove } = patiently(api);
    const labels = { app: 'db' };
    return async (round) => {
      const set = { namespace: 'west', name: `db-${round}` };
      const claimAt = (ordinal: number): Ref => ({ ...set, name: `data-${set.name}-${ordinal}` });
      await put(StatefulSet, {
        metadata: { ...set, annotations: { 'stowage.dev/grow-limit': '2Gi' } },
        spec: {
          replicas: 0,
          selector: { matchLabels: labels },
          template: { metadata: { labels }, spec: podFor(set, 'node-a').spec },
          volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: CLAIM_SPEC }],
        },
      });
      const grown = { ...CLAIM_SPEC, resources: { requests: { storage: '3Gi' } } };
      await put(PersistentVolumeClaim, { metadata: claimAt(0), spec: grown });
      await put(PersistentVolumeClaim, { metadata: claimAt(1), spec: CLAIM_SPEC });
      await until(PersistentVolumeClaim, claimAt(1), ({ status }) => status?.capacity?.['storage'] === '2Gi');
      await remove(StatefulSet, set);
      for (const ordinal of [0, 1]) await remove(PersistentVolumeClaim, claimAt(ordinal));
    };
  },
};

interface Patient {
  put: <T extends KubeObject>(kind: Kind<T>, manifest: Manifest<T>) => Promise<unknown>;
  until: <T extends KubeObject>(kind: Kind<T>, ref: Ref, holds?: (object: T) => boolean) => Promise<T>;
  remove: (kind: Kind, ref: Ref) => Promise<unknown>;
  gone: (kind: Kind, ref: Ref) => Promise<unknown>;
}

/** A user who outlasts restarts and conflicts. */
function patiently(api: Api): Patient {
  const gone: Patient['gone'] = (kind, ref) =>
    eventually(
      async () => assert(!(await api.get(kind, ref)), `${kind.kind} ${ref.name} is still there`),
      PATIENCE,
    );
  return {
    gone,
    put: (kind, manifest) => eventually(() => api.apply(kind, manifest), PATIENCE),
    until: (kind, ref, holds = () => true) =>
      eventually(async () => {
        const object = await api.get(kind, ref);
        assert(object && holds(object), `${kind.kind} ${ref.name} has not converged`);
        return object;
      }, PATIENCE),
    remove: async (kind, ref) => {
      await eventually(async () => {
        const object = await api.get(kind, ref);
        if (object) await api.delete(kind, object, { gracePeriodSeconds: 0 });
      }, PATIENCE);
      await gone(kind, ref);
    },
  };
}
