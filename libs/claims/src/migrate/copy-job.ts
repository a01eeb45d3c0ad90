import type { Job, KubeObject, Manifest, Pod } from '@stowage/reconcile';
import { FILLS } from '../core/keys.ts';
import { COPY_SCRIPT, EXIT_FAILED, EXIT_NOT_EMPTY } from './copy-script.ts';
import type { Journal } from './journal-schema.ts';
import { metadataOf, refTo } from './temporary.ts';

/** The init container, whose success shows that the new volume was empty. */
export const CHECK = 'check';

type Container = NonNullable<Pod['spec']>['containers'][number];

export function jobFor(journal: Journal, targetUid: string): Manifest<Job> {
  const metadata = metadataOf('job', journal);
  const pod = copyPodFor(journal);
  return {
    metadata: { ...metadata, annotations: { ...metadata.annotations, [FILLS]: targetUid } },
    spec: {
      activeDeadlineSeconds: journal.copier.deadlineSeconds,
      // A pod that is evicted or killed gets a successor, but never one that runs beside it.
      backoffLimit: 2,
      podReplacementPolicy: 'Failed',
      podFailurePolicy: {
        rules: [
          { action: 'FailJob', onExitCodes: { operator: 'In', values: [EXIT_FAILED, EXIT_NOT_EMPTY] } },
        ],
      },
      template: {
        metadata: { labels: pod.metadata.labels, annotations: pod.metadata.annotations },
        spec: pod.spec,
      },
    },
  };
}

export function fills(job: Job, target: KubeObject): boolean {
  return job.metadata.annotations?.[FILLS] === target.metadata.uid;
}

export function copyPodFor(journal: Journal): Manifest<Pod> {
  const { name, namespace, labels } = metadataOf('job', journal);
  const neverWritable = journal.claim.spec.accessModes?.join() === 'ReadOnlyMany';
  return {
    metadata: {
      name,
      namespace,
      // A mesh's sidecar would keep the Job from ever finishing.
      labels: { ...labels, 'sidecar.istio.io/inject': 'false' },
      annotations: { 'linkerd.io/inject': 'disabled' },
    },
    spec: {
      restartPolicy: 'Never',
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      nodeSelector: { 'kubernetes.io/os': 'linux' },
      tolerations: journal.copier.tolerates?.map((key) => ({ key, operator: 'Exists' })),
      // No fsGroup, which would change the files' owners.
      securityContext: { runAsUser: 0, runAsGroup: 0, seccompProfile: { type: 'RuntimeDefault' } },
      initContainers: [containerFor(CHECK, journal)],
      containers: [containerFor('copy', journal)],
      volumes: [
        {
          name: 'source',
          // Here `readOnly` reaches the driver, which may refuse it, and turns off SELinux relabelling.
          persistentVolumeClaim: {
            claimName: refTo('source', journal).name,
            readOnly: neverWritable || undefined,
          },
        },
        { name: 'target', persistentVolumeClaim: { claimName: refTo('target', journal).name } },
        { name: 'lists', emptyDir: {} },
      ],
    },
  };
}

function containerFor(task: string, journal: Journal): Container {
  const { image, dropAttributes = [] } = journal.copier;
  return {
    name: task,
    image,
    command: [
      'bash',
      '-c',
      COPY_SCRIPT,
      refTo('job', journal).name,
      task,
      '/source',
      '/target',
      ...dropAttributes,
    ],
    terminationMessagePolicy: 'FallbackToLogsOnError',
    resources: { requests: { cpu: '100m', memory: '128Mi' } },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'], add: ['CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'MKNOD', 'SETFCAP'] },
    },
    volumeMounts: [
      { name: 'source', mountPath: '/source', readOnly: true },
      { name: 'target', mountPath: '/target' },
      { name: 'lists', mountPath: '/tmp' },
    ],
  };
}
