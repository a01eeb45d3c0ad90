import {
  controllerOf,
  DaemonSet,
  isTerminating,
  stalled,
  type Api,
  type Namespace,
  type Patch,
} from '@stowage/reconcile';
import { isDeepStrictEqual } from 'node:util';
import { DRIVER_NAMESPACE, PLUGIN } from '../api.ts';
import { resultOfApplied, type Result } from '../findings.ts';
import type { TenantContext } from '../tenant-context.ts';
import { Nodes, TheDaemonSet } from '../views.ts';
import { daemonSetWith, podSpecFor, type PodSpec } from './daemon-set.ts';
import { healthOf, rolloutOf, unpreparedNodes } from './health.ts';
import { problemsOf } from './options.ts';

/** Keeps the DaemonSet as the Tenant asks, and judges its rollout. */
export async function installPlugin(
  context: TenantContext,
  namespace: Namespace,
  registry: string,
): Promise<Result> {
  const { tenant, cache, api, children, findings } = context;
  const options = tenant.spec?.nodePlugin ?? {};
  const current = cache.get(TheDaemonSet, { namespace: DRIVER_NAMESPACE, name: PLUGIN });
  findings.rollout = current && rolloutOf(current);
  const problems = problemsOf(options);
  if (problems.length > 0) return stalled('Invalid', problems.join('; '));

  const podSpec = podSpecFor(options, registry);
  if (current && !controllerOf(current)) await resetPodSpec(api, current, podSpec);
  const daemonSet = await children.apply(DaemonSet, daemonSetWith(podSpec), { adopt: true });
  if (isTerminating(daemonSet)) return resultOfApplied(daemonSet);

  findings.rollout = rolloutOf(daemonSet);
  const unprepared = unpreparedNodes(cache.list(Nodes), options.nodeSelector);
  if (unprepared) findings.warn('NodesUnprepared', unprepared);
  return healthOf(findings.rollout, namespace, unprepared);
}

/** An apply leaves what others have added, such as a `command` or a node selector. In the pod's spec, that is drift. */
async function resetPodSpec(api: Api, current: DaemonSet, wanted: PodSpec): Promise<void> {
  const found = current.spec?.template.spec;
  const only = (kept: object = {}, present: object = {}): object => ({
    ...Object.fromEntries(Object.keys(present).map((key) => [key, null])),
    ...Object.fromEntries(Object.entries(kept).filter(([, value]) => value !== undefined)),
  });
  const spec = { ...only(wanted, found), nodeSelector: only(wanted.nodeSelector, found?.nodeSelector) };
  const patch = { spec: { template: { spec } } } as Patch<DaemonSet>;
  // Only the server knows its defaults.
  const reset = await api.dryRun.patch(DaemonSet, current, patch);
  if (!isDeepStrictEqual(reset.spec?.template.spec, found)) await api.patch(DaemonSet, current, patch);
}
