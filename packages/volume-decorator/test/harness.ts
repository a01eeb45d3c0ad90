import { expect } from '@jest/globals';
import {
  PersistentVolumeClaim,
  ServiceAccount,
  type Kind,
  type KubeObject,
  type Ref,
} from '@stowage/reconcile';
import { actionsOn, eventually, type Cluster, type Stage } from '@stowage/testing';
import { PersistentVolumeClaimRuntime as Runtime } from '../src/api.ts';
import { controllersFor, type Settings } from '../src/service.ts';
import { claimSpec } from './manifests.ts';

/** Unless told otherwise, it asks no kubelet. */
export const operatorWith = (settings: Partial<Settings> = {}) => ({
  name: `decorator-${settings.usageSource ?? 'none'}`,
  controllers: controllersFor({
    usageSource: 'none',
    usageInterval: 1,
    kubeletCertificateAuthority: undefined,
    kubeletInsecureTls: false,
    nearlyFullPercent: 90,
    ...settings,
  }),
});

export const operator = operatorWith();

export function helpersFor(cluster: Cluster, until: Stage['until'] = eventually) {
  const { api } = cluster;

  /** Waits for a runtime object whose status has these fields. */
  const shows = (ref: Ref, status: Record<string, unknown>) =>
    until(async () => {
      const runtime = await api.get(Runtime, ref);
      expect(runtime?.status).toMatchObject(status);
      return runtime!;
    });

  return {
    ...actionsOn(api, until),
    shows,

    /** A namespace that accepts pods. */
    async newNamespace() {
      const namespace = await cluster.namespace();
      await until(async () => (await api.get(ServiceAccount, { namespace, name: 'default' })) !== undefined);
      return namespace;
    },

    createClaim: (ref: Ref, spec: PersistentVolumeClaim['spec'] = {}) =>
      api.create(PersistentVolumeClaim, { metadata: ref, spec: claimSpec(spec) }),

    /** Changes the newest version of an object that Kubernetes' own controllers write too. */
    change: <T extends KubeObject>(kind: Kind<T>, ref: Ref, write: (object: T) => Promise<unknown>) =>
      until(async () => write((await api.get(kind, ref))!)),
  };
}
