import type { Job, KubeObject, Manifest, Pod } from '@stowage/reconcile';
import { FILLS } from '../../core/keys.ts';
import { COPY_SCRIPT } from './copy-script.ts';
import { EXIT } from '../../copier/contract.ts';
import type { Journal } from '../journal-schema.ts';
import {
  affinityOf,
  commonContainerOf,
  commonSpecOf,
  podMetadataOf,
  tolerationsOf,
  type Container,
} from '../pod-spec.ts';
import { metadataOf, refTo, sourceMountOf } from '../temporary.ts';

/** The init container, whose success shows that the new volume was empty. */
export const CHECK = 'check';

export function jobFor(journal: Journal, targetUid: string): Manifest<Job> {
  const metadata = metadataOf('job', journal);
  const pod = jobPodFor(journal);
  return {
    metadata: { ...metadata, annotations: { ...metadata.annotations, [FILLS]: targetUid } },
    spec: {
      activeDeadlineSeconds: journal.copier.deadlineSeconds,
      // A pod that is evicted or killed gets a successor, but never one that runs beside it.
      backoffLimit: 2,
      podReplacementPolicy: 'Failed',
      podFailurePolicy: {
        rules: [{ action: 'FailJob', onExitCodes: { operator: 'In', values: [EXIT.failed, EXIT.notEmpty] } }],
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

export function jobPodFor(journal: Journal): Manifest<Pod> {
  return {
    metadata: podMetadataOf('job', journal),
    spec: {
      ...commonSpecOf(journal),
      affinity: affinityOf(journal),
      tolerations: tolerationsOf(journal),
      initContainers: [containerFor(CHECK, journal)],
      containers: [containerFor('copy', journal)],
      volumes: [
        { name: 'source', persistentVolumeClaim: sourceMountOf(journal) },
        { name: 'target', persistentVolumeClaim: { claimName: refTo('target', journal).name } },
        { name: 'lists', emptyDir: {} },
      ],
    },
  };
}

function containerFor(task: string, journal: Journal): Container {
  const args = [
    refTo('job', journal).name,
    task,
    '/source',
    '/target',
    ...(journal.copier.dropAttributes ?? []),
  ];
  return {
    ...commonContainerOf(journal, { writes: true }),
    name: task,
    command: ['bash', '-c', COPY_SCRIPT, ...args],
    volumeMounts: [
      { name: 'source', mountPath: '/source', readOnly: true },
      { name: 'target', mountPath: '/target' },
      { name: 'lists', mountPath: '/tmp' },
    ],
  };
}
