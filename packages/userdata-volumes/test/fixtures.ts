import { expect } from '@jest/globals';
import {
  conditionOf,
  Event,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  type Api,
  type Ref,
} from '@stowage/reconcile';
import { actionsOn, eventually } from '@stowage/testing';
import { UserVolumePool, UserVolumeReceipt, UserVolumeRequest } from '../src/api.ts';
import { controllers, type Options } from '../src/controllers.ts';
import { homeKeyOf, keyFor, LAST_USED, receiptName, type Owner } from '../src/core/keys.ts';

export { crds, UserVolumePool, UserVolumeReceipt, UserVolumeRequest } from '../src/api.ts';

export const operatorWith = (options: Partial<Options>) => ({
  name: 'stowage-userdata-volumes',
  controllers: controllers({ kvdi: true, kvdiManaged: false, ...options }),
});
export const operator = operatorWith({});

/** When a pool's counts are written is a matter of timing, which would only add runs to an exploration. */
export const withoutPools = {
  name: 'homes-alone',
  controllers: operator.controllers.filter(({ name }) => name !== 'uservolumepool'),
};

export const template = {
  accessModes: ['ReadWriteOnce' as const],
  resources: { requests: { storage: '1Gi' } },
};

/** What users and administrators do, and see. */
export function actorsOn(api: Api) {
  const { edit, remove, gone } = actionsOn(api);

  /** Waits until the request's Ready condition has the reason. */
  const told = (ref: Ref, reason: string, message = '') =>
    eventually(async () => {
      const request = (await api.get(UserVolumeRequest, ref))!;
      expect(conditionOf(request, 'Ready')).toMatchObject({
        reason,
        message: expect.stringContaining(message),
      });
      return request.status!;
    });

  const ask = async (namespace: string, spec: UserVolumeRequest['spec'], name = 'home') => {
    await api.create(UserVolumeRequest, { metadata: { namespace, name }, spec });
    return { namespace, name };
  };

  /** Waits until the request is ready, and resolves to its volume's name. */
  const served = async (ref: Ref) => (await told(ref, 'Ready')).volumeName!;

  const parked = (name: string) =>
    eventually(async () =>
      expect(await api.get(PersistentVolume, { name })).toMatchObject({
        spec: {
          persistentVolumeReclaimPolicy: 'Retain',
          claimRef: { name: expect.stringMatching(/^parked:/) },
        },
        status: { phase: 'Released' },
      }),
    );

  const eventsOn = async ({ namespace = 'default', name }: Ref) =>
    (await api.list(Event, { namespace, fields: { 'regarding.name': name } })).filter(
      ({ reportingController }) => reportingController === operator.name,
    );

  /** Waits for an Event of ours on the object. */
  const noted = (ref: Ref, reason: string, message = '') =>
    eventually(async () =>
      expect((await eventsOn(ref)).map((event) => `${event.reason}: ${event.note}`)).toContainEqual(
        expect.stringMatching(new RegExp(`^${reason}: .*${message}`)),
      ),
    );

  const runPod = (claim: Ref, name: string, nodeName?: string) =>
    api.create(Pod, {
      metadata: { namespace: claim.namespace, name },
      spec: {
        nodeName,
        containers: [{ name: 'shell', image: 'shell' }],
        volumes: [{ name: 'home', persistentVolumeClaim: { claimName: claim.name } }],
      },
    });

  /** Has a pod come and go, and waits until the volume says so. */
  const visit = async (claim: Ref, name: string) => {
    const lastUsed = async () =>
      (await api.get(PersistentVolume, { name }))?.metadata.annotations?.[LAST_USED];
    const pod = await runPod(claim, `visit-${claim.name}`, 'node');
    await eventually(async () => (await lastUsed()) === 'now');
    await remove(Pod, pod.metadata);
    await eventually(async () => (await lastUsed()) !== 'now');
  };

  return {
    ...{ runPod, visit, edit, remove, gone, told, ask, served, parked, eventsOn, noted },
    createPool: (name: string, spec: Partial<UserVolumePool['spec']> = {}) =>
      api.create(UserVolumePool, {
        metadata: { name },
        spec: { claimTemplate: template, namespaceSelector: {}, ...spec },
      }),
    /** Gives the user a volume, and has them give it up. */
    async parkedHome(namespace: string, owner: Owner) {
      const request = await ask(namespace, owner);
      const volume = await served(request);
      await remove(UserVolumeRequest, request);
      await parked(volume);
      return volume;
    },
    claim: async (ref: Ref) => (await api.get(PersistentVolumeClaim, ref))!,
    volume: async (name: string) => (await api.get(PersistentVolume, { name }))!,
    volumesOf: async (owner: Owner) =>
      (await api.list(PersistentVolume))
        .filter((volume) => homeKeyOf(volume) === keyFor(owner))
        .map(({ metadata }) => metadata.name),
    receiptOf: async (owner: Owner) =>
      (await api.get(UserVolumeReceipt, { name: receiptName(keyFor(owner)) }))!,
  };
}
