import {
  controllerOf,
  CronJob,
  DaemonSet,
  Deployment,
  essentialsOf,
  Job,
  ReplicaSet,
  StatefulSet,
  view,
  type KubeObject,
  type PersistentVolumeClaim,
  type Pod,
} from '@stowage/reconcile';
import { withGrowLimit } from '../core/grow-limit.ts';

/** What matters of a built-in workload to the claims that it names. */
export interface Workload extends KubeObject {
  type: { apiVersion: string; kind: string };
  replicas: number | undefined;
  /** The claims that its future pods would name. */
  mounts: { claimName: string; readOnly: boolean }[];
  /** The claims from which its claim templates clone, if there are any. */
  clones?: string[];
  /** A StatefulSet's own claims are named `<stem>-<ordinal>`. */
  claimTemplates?: { stems: string[]; firstOrdinal: number };
  /** An update stops no old pod until a new one is ready. */
  overlapsInRollout?: boolean;
  /** Its pods are held to one node, or to the node of other pods. */
  onOneNode?: boolean;
}

/** Each built-in kind of workload, cached as {@link Workload}s. */
export const Workloads = {
  CronJob: view(CronJob, { project: fromCronJob }),
  DaemonSet: view(DaemonSet, { project: fromDaemonSet }),
  Deployment: view(Deployment, { project: fromDeployment }),
  Job: view(Job, { project: fromJob }),
  ReplicaSet: view(ReplicaSet, { project: fromReplicaSet }),
  StatefulSet: view(StatefulSet, { project: fromStatefulSet }),
};

const HOSTNAME = 'kubernetes.io/hostname';

function fromDeployment(deployment: Deployment): Workload {
  const { spec } = deployment;
  return {
    ...workload('apps/v1', 'Deployment', deployment, spec?.replicas, spec?.template.spec),
    overlapsInRollout: overlaps(deployment),
  };
}

function fromReplicaSet(set: ReplicaSet): Workload {
  const { spec } = set;
  // A Deployment speaks for itself, and keeps old revisions only for rolling back.
  const retired = spec?.replicas === 0 && controllerOf(set)?.kind === 'Deployment';
  return workload('apps/v1', 'ReplicaSet', set, spec?.replicas, retired ? undefined : spec?.template?.spec);
}

function fromStatefulSet(set: StatefulSet): Workload {
  const { spec } = set;
  const names = (spec?.volumeClaimTemplates ?? []).flatMap((template) => template.metadata?.name ?? []);
  // A claim template replaces the pod's volume of the same name.
  const volumes = spec?.template.spec?.volumes?.filter(({ name }) => !names.includes(name));
  return {
    ...workload(
      'apps/v1',
      'StatefulSet',
      set,
      spec?.replicas,
      { ...spec?.template.spec, volumes },
      spec?.volumeClaimTemplates,
    ),
    metadata: withGrowLimit(set),
    claimTemplates: {
      stems: stemsOf(set),
      firstOrdinal: spec?.ordinals?.start ?? 0,
    },
  };
}

function stemsOf({ metadata, spec }: StatefulSet): string[] {
  return (spec?.volumeClaimTemplates ?? []).map((claim) => `${claim.metadata?.name ?? ''}-${metadata.name}`);
}

function fromDaemonSet(set: DaemonSet): Workload {
  return workload('apps/v1', 'DaemonSet', set, undefined, set.spec?.template.spec);
}

function fromJob(job: Job): Workload {
  const finished = job.status?.conditions?.some(
    ({ type, status }) => (type === 'Complete' || type === 'Failed') && status === 'True',
  );
  return workload(
    'batch/v1',
    'Job',
    job,
    job.spec?.parallelism,
    finished ? undefined : job.spec?.template.spec,
  );
}

function fromCronJob(cronJob: CronJob): Workload {
  const job = cronJob.spec?.jobTemplate.spec;
  return workload('batch/v1', 'CronJob', cronJob, job?.parallelism ?? 1, job?.template.spec);
}

function workload(
  apiVersion: string,
  kind: string,
  object: KubeObject,
  replicas: number | undefined,
  template: Partial<Pod['spec']>,
  claimTemplates: readonly Pick<PersistentVolumeClaim, 'spec'>[] = [],
): Workload {
  const ephemeral = (template?.volumes ?? []).flatMap(
    (volume) => volume.ephemeral?.volumeClaimTemplate ?? [],
  );
  const clones = [...claimTemplates, ...ephemeral].flatMap(({ spec }) => {
    const source = spec?.dataSourceRef ?? spec?.dataSource;
    return source?.kind === 'PersistentVolumeClaim' ? source.name : [];
  });
  const mounts = (template?.volumes ?? []).flatMap(({ persistentVolumeClaim: claim }) =>
    claim ? { claimName: claim.claimName, readOnly: claim.readOnly ?? false } : [],
  );
  return {
    metadata: essentialsOf(object),
    type: { apiVersion, kind },
    replicas,
    mounts,
    clones: clones.length > 0 ? clones : undefined,
    onOneNode: staysOnOneNode(template),
  };
}

/** Kubernetes rounds `maxUnavailable` down, and raises it to 1 if there is no surge either. */
function overlaps({ spec }: Deployment): boolean {
  const { replicas = 1, strategy } = spec ?? {};
  if (!strategy?.rollingUpdate || replicas === 0) return false;
  const pods = (amount: string | number = '25%'): number =>
    typeof amount === 'number' ? amount : (Number.parseInt(amount) * replicas) / 100;
  return pods(strategy.rollingUpdate.maxUnavailable) < 1 && pods(strategy.rollingUpdate.maxSurge) > 0;
}

function staysOnOneNode(pod: Partial<Pod['spec']>): boolean {
  const { nodeAffinity, podAffinity } = pod?.affinity ?? {};
  const [term, ...otherTerms] =
    nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  return [
    pod?.nodeName,
    pod?.nodeSelector?.[HOSTNAME],
    podAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.some(
      ({ topologyKey }) => topologyKey === HOSTNAME,
    ),
    otherTerms.length === 0 &&
      term?.matchExpressions?.some(
        ({ key, operator, values }) => key === HOSTNAME && operator === 'In' && values?.length === 1,
      ),
  ].some(Boolean);
}
