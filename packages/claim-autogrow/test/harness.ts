import { expect } from '@jest/globals';
import { startKubelet } from '@stowage/kubelet-stats/test/kubelet.ts';
import { Gi, summary, volumeStats } from '@stowage/kubelet-stats/test/summaries.ts';
import { Event, PersistentVolumeClaim, Pod, type Ref } from '@stowage/reconcile';
import { actionsOn, eventually, type Cluster, type Stage } from '@stowage/testing';
import { controllersFor } from '../src/service.ts';
import { annotationsOf } from './facts.ts';

const DAY_MS = 86_400_000;

export const operatorFor = (cluster: Cluster) => ({
  name: 'autogrow',
  controllers: controllersFor({
    usageSource: 'kubelet',
    usageInterval: 0.15,
    kubeletCertificateAuthority: cluster.admin.certificateAuthority,
    kubeletInsecureTls: false,
  }),
});

/** What a kubelet finds. It changes only when the test says so. With `time`, the sample is a cached one. */
interface Disk {
  used: number;
  bytes: number;
  time?: string;
}

/** A node whose samples are a day apart, so that no rate of filling counts. */
export async function startNode(cluster: Cluster, name: string) {
  const kubelet = await startKubelet(cluster, name);
  const disks = new Map<string, { claimName: string; disk: Disk }>();
  kubelet.answer = (response) => {
    const now = new Date(Date.UTC(2030) + kubelet.requests.length * DAY_MS).toISOString();
    const volumes = [...disks].map(([uid, { claimName, disk }]) => {
      const { used, bytes, time = now } = disk;
      return [
        uid,
        [volumeStats(used, { time, capacityBytes: bytes, availableBytes: bytes - used }, claimName)],
      ];
    });
    response.end(JSON.stringify(summary(Object.fromEntries(volumes))));
  };
  return {
    kubelet,
    /** Starts a pod on a claim of 1Gi, which is this full. */
    async mount({ namespace, name: claimName }: Ref, share = 0.9, nodeName = name) {
      const { metadata } = await cluster.api.create(Pod, {
        metadata: { namespace, name: claimName },
        spec: {
          nodeName,
          containers: [{ name: 'app', image: 'app' }],
          volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }],
        },
      });
      const disk: Disk = { used: Math.round(share * Gi), bytes: Gi };
      disks.set(metadata.uid, { claimName, disk });
      return disk;
    },
    /** Resolves once the controller has had time to act on what the kubelet now says. */
    async asked() {
      const before = kubelet.requests.length;
      await eventually(() => kubelet.requests.length >= before + 4);
    },
  };
}

export const claimSpec = (storage = '1Gi', storageClassName = 'local') => ({
  accessModes: ['ReadWriteOnce'],
  storageClassName,
  resources: { requests: { storage } },
});

export function helpersFor({ api }: Cluster, until: Stage['until'] = eventually) {
  const actions = actionsOn(api, until);
  const sizesOf = async (ref: Ref) => {
    const { spec, status } = await actions.existing(PersistentVolumeClaim, ref);
    return [spec!.resources!.requests!['storage'], status!.capacity?.['storage']];
  };
  return {
    ...actions,
    sizesOf,
    reaches: (ref: Ref, size: string) => until(async () => expect(await sizesOf(ref)).toEqual([size, size])),
    createClaim: (ref: Ref, annotations = {}, spec = claimSpec()) =>
      api.create(PersistentVolumeClaim, {
        metadata: { ...ref, annotations: annotationsOf(annotations) },
        spec,
      }),
    /** Waits for an Event on the claim. */
    told: (ref: Ref, reason: string, words = '') =>
      until(async () => {
        const { uid } = (await actions.existing(PersistentVolumeClaim, ref)).metadata;
        const events = await api.list(Event, { namespace: ref.namespace, fields: { 'regarding.uid': uid } });
        expect(events.map((event) => [event.reason, event.note])).toContainEqual([
          reason,
          expect.stringContaining(words),
        ]);
      }),
  };
}
