import type { Job, KubeObject, Manifest, PersistentVolumeClaim, Pod, Ref } from '@stowage/reconcile';
import type { ClaimSpec } from '../spec.ts';
import { COPY_SCRIPT, HOPELESS } from './copy-script.ts';
import type { Journal } from './journal.ts';

/** Label on the Job, its pods and its claims: the UID of the claim that is moved. */
export const COPYING = 'stowage.dev/copying';
/** Annotation on the Job: the UID of the claim that it fills. Its success says nothing of a namesake. */
const FILLS = 'stowage.dev/fills';
const FOR_CLAIM = 'stowage.dev/for-claim';

type Part = 'job' | 'source' | 'target';

/** Named for the claim's UID, which no two moves that reach the copy share. */
export function refTo(part: Part, { claim, copier }: Journal): Required<Ref> {
  const suffix = part === 'job' ? '' : `-${part}`;
  return { namespace: copier.namespace, name: `stowage-move-${claim.uid}${suffix}` };
}

/** With no owner reference: the journal alone decides when these go. */
function metadataOf(part: Part, journal: Journal): Manifest<KubeObject>['metadata'] {
  const { namespace, name } = journal.claim;
  return {
    ...refTo(part, journal),
    labels: { [COPYING]: journal.claim.uid },
    annotations: { [FOR_CLAIM]: `${namespace}/${name}` },
  };
}

export function sourceClaimFor(journal: Journal): Manifest<PersistentVolumeClaim> {
  return { metadata: metadataOf('source', journal), spec: withoutOrigin(journal.claim.spec) };
}

export function targetClaimFor(journal: Journal): Manifest<PersistentVolumeClaim> {
  return { metadata: metadataOf('target', journal), spec: withoutOrigin(journal.target.spec) };
}

function withoutOrigin({ dataSource, dataSourceRef, ...spec }: ClaimSpec): ClaimSpec {
  return spec;
}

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
        rules: [{ action: 'FailJob', onExitCodes: { operator: 'In', values: [HOPELESS] } }],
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
      containers: [
        {
          name: 'copy',
          image: journal.copier.image,
          command: ['bash', '-c', COPY_SCRIPT, name, '/source', '/target'],
          terminationMessagePolicy: 'FallbackToLogsOnError',
          resources: { requests: { cpu: '100m', memory: '128Mi' } },
          securityContext: {
            allowPrivilegeEscalation: false,
            readOnlyRootFilesystem: true,
            capabilities: {
              drop: ['ALL'],
              add: ['CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'MKNOD', 'SETFCAP'],
            },
          },
          volumeMounts: [
            { name: 'source', mountPath: '/source', readOnly: true },
            { name: 'target', mountPath: '/target' },
            { name: 'lists', mountPath: '/tmp' },
          ],
        },
      ],
      volumes: [
        {
          name: 'source',
          persistentVolumeClaim: { claimName: refTo('source', journal).name, readOnly: true },
        },
        { name: 'target', persistentVolumeClaim: { claimName: refTo('target', journal).name } },
        { name: 'lists', emptyDir: {} },
      ],
    },
  };
}
