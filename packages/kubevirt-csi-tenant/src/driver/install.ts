import {
  ClusterRole,
  ClusterRoleBinding,
  controllerOf,
  CSIDriver,
  DaemonSet,
  Deployment,
  isTerminating,
  ready,
  ServiceAccount,
  stalled,
  waiting,
  type Api,
  type Kind,
  type KubeObject,
  type Manifest,
  type Namespace,
  type Patch,
  type Ref,
  type View,
} from '@stowage/reconcile';
import { isDeepStrictEqual } from 'node:util';
import { DRIVER_NAMESPACE, PLUGIN } from '../api.ts';
import type { Result } from '../findings.ts';
import type { Pass } from '../pass.ts';
import * as views from '../views.ts';
import { daemonSetWith, podSpecFor, type PodSpec } from './daemon-set.ts';
import { healthOf, rolloutOf, unpreparedNodes } from './health.ts';
import { account, binding, csiDriver, role } from './manifests.ts';
import { problemsOf } from './options.ts';

/** The driver's parts, in the order of their removal. */
export const PARTS: readonly View[] = [
  views.TheDaemonSet,
  views.TheBinding,
  views.TheRole,
  views.TheAccount,
  views.TheDriver,
];

// A cluster-scoped part ignores the namespace.
const refOfPart = ({ name = PLUGIN }: View): Ref => ({ namespace: DRIVER_NAMESPACE, name });

export async function installDriver(pass: Pass, registry: string): Promise<void> {
  const { cache, children, findings } = pass;
  const install = async <T extends KubeObject>(
    kind: Kind<T>,
    manifest: Manifest<T>,
    replace = false,
  ): Promise<Result> => {
    await children.apply(kind, manifest, { adopt: true, replace });
    return ready();
  };
  const namespace = cache.get(views.TheNamespace, { name: DRIVER_NAMESPACE });
  const inNamespace = (work: (namespace: Namespace) => Promise<Result>) => (): Result | Promise<Result> =>
    namespace && !isTerminating(namespace)
      ? work(namespace)
      : waiting(
          'NamespaceMissing',
          `Namespace ${DRIVER_NAMESPACE} ${namespace ? 'is being deleted' : 'does not exist'}`,
        );
  const step = (part: View, work: () => Result | Promise<Result>): Promise<void> =>
    findings.step(`${part.of.kind}/${refOfPart(part).name}`, async () => {
      await shieldFromCollection(part, pass);
      return work();
    });

  await step(views.TheDriver, () => install(CSIDriver, csiDriver));
  await step(
    views.TheAccount,
    inNamespace(() => install(ServiceAccount, account)),
  );
  // The role before its binding: without `bind`, one may only touch a binding to rights that one holds.
  await step(views.TheRole, () => install(ClusterRole, role));
  await step(views.TheBinding, () => install(ClusterRoleBinding, binding, true));
  await step(
    views.TheDaemonSet,
    inNamespace((present) => installPlugin(pass, present, registry)),
  );
}

/** Strips the owner reference that Kubermatic's operator sets, with which deleting the Tenant takes the driver along. */
async function shieldFromCollection(part: View, { tenant, cache, api }: Pass): Promise<void> {
  const object = cache.get(part, refOfPart(part));
  const owners = object?.metadata.ownerReferences ?? [];
  const ownerReferences = owners.filter(({ uid }) => uid !== tenant.metadata.uid);
  if (object && ownerReferences.length < owners.length)
    await api.patch(part.of, object, { metadata: { ownerReferences } });
}

async function installPlugin(pass: Pass, namespace: Namespace, registry: string): Promise<Result> {
  const { tenant, cache, api, children, findings } = pass;
  const options = tenant.spec?.nodePlugin ?? {};
  const current = cache.get(views.TheDaemonSet, refOfPart(views.TheDaemonSet));
  findings.rollout = current && rolloutOf(current);
  const problems = problemsOf(options);
  if (problems.length > 0) return stalled('Invalid', problems.join('; '));

  const podSpec = podSpecFor(options, registry);
  if (current && !controllerOf(current)) await resetPodSpec(api, current, podSpec);
  const daemonSet = await children.apply(DaemonSet, daemonSetWith(podSpec), { adopt: true });
  if (isTerminating(daemonSet))
    return waiting('Terminating', 'It is made again once it has finished deleting');

  findings.rollout = rolloutOf(daemonSet);
  const unprepared = unpreparedNodes(cache.list(views.Nodes), options.nodeSelector);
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

/** The driver's own manifests use this name too, so the Deployment goes only if the Tenant controls it. */
export function removeLegacyController({ tenant, cache, api, findings }: Pass): Promise<void> {
  return findings.step(`Deployment/${views.LEGACY_CONTROLLER.name}`, async () => {
    const legacy = cache.get(views.LegacyController, views.LEGACY_CONTROLLER);
    if (legacy && controllerOf(legacy)?.uid === tenant.metadata.uid) await api.delete(Deployment, legacy);
    return undefined;
  });
}
