// More pods than the claim's access mode allows: now, with the replicas that are asked for, or in a rollout.
import type { Workload } from '@stowage/claims';
import { controllerOf } from '@stowage/reconcile';
import type { Finding } from '../api.ts';
import { some } from '../decisions/text.ts';
import { activePods, nodesOf } from '../decisions/users.ts';
import { finding, kubectl, PATIENCE_MS, type Evidence } from './finding.ts';
import { somePods } from './pods.ts';

const RECREATE = JSON.stringify({ spec: { strategy: { type: 'Recreate', rollingUpdate: null } } });

export function accessModeConflict(evidence: Evidence): Finding | undefined {
  return evidence.claim.exclusiveTo && (amongPods(evidence) ?? amongTemplates(evidence));
}

function amongPods(evidence: Evidence): Finding | undefined {
  // A pod that is stopping meets its successor in every drain.
  const pods = activePods(evidence).filter(
    ({ metadata: { deletionTimestamp: end } }) => !end || evidence.isPast(end, PATIENCE_MS),
  );
  if (evidence.claim.exclusiveTo === 'pod') {
    if (pods.length < 2) return undefined;
    const cause = `ReadWriteOncePod allows one pod, but the claim is wanted by ${somePods(pods)}.`;
    return finding(
      'warning',
      'SinglePodConflict',
      cause,
      'Stop all but one, or give each a claim of its own.',
    );
  }
  const oneOnEach = nodesOf(pods).flatMap((node) => pods.findLast(({ nodeName }) => nodeName === node) ?? []);
  if (oneOnEach.length < 2) return undefined;
  const cause = `ReadWriteOnce allows one node, but the claim is wanted on ${oneOnEach.length}, by ${somePods(oneOnEach)}.`;
  return finding(
    'warning',
    'MultiAttach',
    cause,
    'Keep the pods on one node, or use a ReadWriteMany volume.',
  );
}

function amongTemplates(evidence: Evidence): Finding | undefined {
  const isForOnePod = evidence.claim.exclusiveTo === 'pod';
  const wishes = [
    ...sharersOf(evidence)
      .filter(({ onOneNode }) => isForOnePod || !onOneNode)
      .map((workload) => ({
        name: `${workload.type.kind} ${workload.metadata.name}`,
        pods: podsOf(workload),
      })),
    // A running pod shows no affinity here, so only a preview holds it against others.
    ...(evidence.isPreview ? activePods(evidence) : [])
      .filter((pod) => !controllerOf(pod))
      .map(({ metadata }) => ({ name: `Pod ${metadata.name}`, pods: 1 })),
  ].filter(({ pods }) => pods > 0);
  if (wishes.reduce((sum, { pods }) => sum + pods, 0) < 2) return undefined;

  const names = wishes.map(({ name, pods }) =>
    pods === 1 ? name : `${name} (${pods === Infinity ? 'a pod on each node' : `${pods} pods`})`,
  );
  const wanted = `the claim is named by ${some('workload', names)}`;
  const own = "Give each pod a claim of its own, as a StatefulSet's templates do";
  if (isForOnePod)
    return finding(
      'warning',
      'AccessModeConflict',
      `ReadWriteOncePod allows one pod, but ${wanted}.`,
      `${own}.`,
    );
  const [severity, effect] = mayBeShutOut(evidence)
    ? (['warning', 'A pod that lands on another node will not start.'] as const)
    : (['info', 'They all depend on one node.'] as const);
  const step = `${own}, hold them together with podAffinity, or use a ReadWriteMany volume.`;
  return finding(
    severity,
    'AccessModeConflict',
    `ReadWriteOnce allows one node, but ${wanted}. ${effect}`,
    step,
  );
}

export function rolloutDeadlock(evidence: Evidence): Finding | undefined {
  const { exclusiveTo } = evidence.claim;
  const [first, ...others] = sharersOf(evidence).filter(
    ({ overlapsInRollout, onOneNode }) =>
      overlapsInRollout && (exclusiveTo === 'pod' || (exclusiveTo && !onOneNode && mayBeShutOut(evidence))),
  );
  if (!first) return undefined;
  const names = some(
    'Deployment',
    [first, ...others].map(({ metadata }) => metadata.name),
  );
  const when = exclusiveTo === 'pod' ? '' : ' if the new pod lands on another node';
  const cause = `An update of ${names} will hang${when}: the old pod keeps the volume until the new one is ready.`;
  const text = 'Set spec.strategy.type to Recreate.';
  const command = kubectl('patch deployment', first.metadata, '-p', RECREATE);
  return finding('warning', 'RolloutDeadlock', cause, evidence.isPreview ? text : { text, command });
}

/** The workloads all of whose pods mount this one claim. A ReplicaSet's Deployment speaks for it. */
function sharersOf({ claim: { metadata }, templates, owners }: Evidence): Workload[] {
  return templates.filter(
    (workload) =>
      workload.metadata.namespace === metadata.namespace &&
      workload.mounts.some(({ claimName }) => claimName === metadata.name) &&
      !owners.has(controllerOf(workload)?.uid ?? ''),
  );
}

function podsOf({ type, replicas = 0 }: Workload): number {
  return type.kind === 'DaemonSet' ? Infinity : replicas;
}

/** Whether the scheduler may choose a second node, to which Kubernetes would refuse to attach the volume. */
function mayBeShutOut({ volume, driver, isPreview, isSingleNodeCluster }: Evidence): boolean {
  // The volume to come may be a local one, so only a preview takes it for a disk.
  const isAttached = volume ? !volume.neverAttached && !volume.node : isPreview === true;
  return isAttached && !driver?.neverAttaches && !isSingleNodeCluster();
}
