// What the Job's pod, the sender and the receiver have in common.
import type { KubeObject, Manifest, Pod } from '@stowage/reconcile';
import { isDeepStrictEqual } from 'node:util';
import type { Journal } from './journal-schema.ts';
import { tolerating } from './placement/taints.ts';
import { metadataOf, type Part } from './temporary.ts';

export type PodSpec = NonNullable<Pod['spec']>;
export type Container = PodSpec['containers'][number];
export type Toleration = NonNullable<PodSpec['tolerations']>[number];
export type Resources = NonNullable<Container['resources']>;

export const DEFAULT_RESOURCES: Resources = { requests: { cpu: '100m', memory: '128Mi' } };

export function podMetadataOf(part: Part, journal: Journal): Manifest<KubeObject>['metadata'] {
  const { labels, annotations, ...ref } = metadataOf(part, journal);
  // A mesh's sidecar would keep the pod from ever finishing.
  return {
    ...ref,
    labels: { ...labels, 'sidecar.istio.io/inject': 'false' },
    annotations: { ...annotations, 'linkerd.io/inject': 'disabled' },
  };
}

export function commonSpecOf({ copier, target }: Journal): Omit<PodSpec, 'containers'> {
  return {
    restartPolicy: 'Never',
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    nodeSelector: { 'kubernetes.io/os': 'linux' },
    imagePullSecrets: copier.pullSecrets?.map((name) => ({ name })),
    // No fsGroup, which would change the files' owners.
    securityContext: {
      runAsUser: 0,
      runAsGroup: 0,
      seccompProfile: { type: 'RuntimeDefault' },
      seLinuxOptions: target.placement?.seLinuxOptions,
    },
  };
}

/** For a pod that must reach the old volume. */
export function tolerationsOf({ copier, target }: Journal): Toleration[] {
  const all = [
    ...tolerating(copier.tolerates ?? []),
    ...(copier.tolerations ?? []),
    ...(target.placement?.tolerations ?? []),
  ];
  return all.filter((one, i) => all.findIndex((other) => isDeepStrictEqual(one, other)) === i);
}

/** For the first pod on the new volume, for which a volume that binds late is made. */
export function affinityOf({ target }: Journal): PodSpec['affinity'] {
  const { reach, node } = target.placement ?? {};
  const preference = { matchFields: [{ key: 'metadata.name', operator: 'In', values: [node ?? ''] }] };
  return {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: reach && { nodeSelectorTerms: reach },
      preferredDuringSchedulingIgnoredDuringExecution: node ? [{ weight: 100, preference }] : undefined,
    },
  };
}

export function commonContainerOf(
  { copier }: Journal,
  { writes }: { writes: boolean },
): Omit<Container, 'name'> {
  const toWrite = ['CHOWN', 'FOWNER', 'FSETID', 'MKNOD', 'SETFCAP'];
  return {
    image: copier.image,
    terminationMessagePolicy: 'FallbackToLogsOnError',
    resources: copier.resources ?? DEFAULT_RESOURCES,
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'], add: ['DAC_OVERRIDE', ...(writes ? toWrite : [])] },
    },
  };
}
