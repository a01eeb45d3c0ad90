import { PersistentVolume, PersistentVolumeClaim, Pod, StorageClass } from '@stowage/reconcile';
import { eventually, LOCAL_PROVISIONER } from '@stowage/testing';
import { BUSYBOX } from '../tools/src/cluster/real-cluster.ts';
import { api, kubectl } from './support.ts';

export const PATIENCE = { withinMs: 180_000 };

export const isReady = ({ status }: Pod) =>
  status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True') ?? false;

/** A class of the test provisioner. The parameters are its habits. */
export const addClass = (
  name: string,
  parameters: Record<string, string> = {},
  more: Partial<StorageClass> = {},
) =>
  api.create(StorageClass, {
    provisioner: LOCAL_PROVISIONER,
    allowVolumeExpansion: true,
    parameters,
    ...more,
    metadata: { name },
  });

/** Claims and pods in one namespace. */
export function workloadsIn(namespace: string) {
  const claim = async (name: string) => (await api.get(PersistentVolumeClaim, { namespace, name }))!;
  const pods = (labels: Record<string, string>) =>
    api.list(Pod, { namespace, labels: { matchLabels: labels } });

  return {
    claim,
    pods,

    /** With `node`, its volume is made for that node, as if a pod had been scheduled there. */
    addClaim: (
      name: string,
      storageClassName: string,
      storage = '300Mi',
      { node, ...more }: { node?: string } & PersistentVolumeClaim['spec'] = {},
    ) =>
      api.create(PersistentVolumeClaim, {
        metadata: {
          namespace,
          name,
          annotations: node ? { 'volume.kubernetes.io/selected-node': node } : {},
        },
        spec: {
          accessModes: ['ReadWriteOnce'],
          storageClassName,
          resources: { requests: { storage } },
          ...more,
        },
      }),

    /** Waits for a pod with these labels that is ready, and not being deleted. */
    readyPod: (labels: Record<string, string>) =>
      eventually(async () => {
        const ready = (await pods(labels)).find((pod) => isReady(pod) && !pod.metadata.deletionTimestamp);
        if (!ready) throw new Error(`No pod of ${namespace} is ready`);
        return ready;
      }, PATIENCE),

    /** Waits for the claim to be bound. */
    volumeOf: (name: string) =>
      eventually(async () => {
        const { spec, status } = await claim(name);
        return status?.phase === 'Bound' && (await api.get(PersistentVolume, { name: spec!.volumeName! }))!;
      }, PATIENCE),

    /** Starts a pod that has the claim at /data. The scheduler places it, on `node` if that is given. */
    async startPod(name: string, { claimName, node }: { claimName?: string; node?: string }) {
      const metadata = { namespace, name };
      const volumeMounts = [{ name: 'data', mountPath: '/data' }];
      const spec = {
        nodeSelector: node ? { 'kubernetes.io/hostname': node } : undefined,
        terminationGracePeriodSeconds: 1,
        containers: [{ name: 'shell', image: BUSYBOX, command: ['sleep', '3600'], volumeMounts }],
        volumes: [
          { name: 'data', ...(claimName ? { persistentVolumeClaim: { claimName } } : { emptyDir: {} }) },
        ],
      };
      // A new namespace admits no pod until it has its service account.
      await eventually(() => api.create(Pod, { metadata, spec }));
      await kubectl('wait', '--for=condition=Ready', '-n', namespace, `pod/${name}`, '--timeout=3m');
      const pod = (await api.get(Pod, metadata))!;
      return {
        node: pod.spec!.nodeName!,
        address: pod.status!.podIP!,
        sh: async (script: string) =>
          (await kubectl('exec', '-n', namespace, name, '--', 'sh', '-ec', script)).trim(),
        stop: () => kubectl('delete', 'pod', '-n', namespace, name),
      };
    },
  };
}
