import {
  ClusterRole,
  ClusterRoleBinding,
  controllerOf,
  CSIDriver,
  Deployment,
  isTerminating,
  ServiceAccount,
  waiting,
  type Kind,
  type KubeObject,
  type Manifest,
  type Namespace,
  type Ref,
  type View,
} from '@stowage/reconcile';
import { DRIVER_NAMESPACE, PLUGIN, Tenant } from '../api.ts';
import { resultOfApplied, type Result } from '../findings.ts';
import type { TenantContext } from '../tenant-context.ts';
import * as views from '../views.ts';
import { account, binding, csiDriver, role } from './manifests.ts';
import { installPlugin } from './plugin.ts';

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

export async function installDriver(context: TenantContext, registry: string): Promise<void> {
  const { cache, children, findings } = context;
  const install = async <T extends KubeObject>(
    kind: Kind<T>,
    manifest: Manifest<T>,
    replace = false,
  ): Promise<Result> => resultOfApplied(await children.apply(kind, manifest, { adopt: true, replace }));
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
      await removeOwnerReferences(part, context);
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
    inNamespace((present) => installPlugin(context, present, registry)),
  );
}

/** Strips the owner reference that Kubermatic's operator sets, to any Tenant: deleting that would take the driver. */
async function removeOwnerReferences(part: View, { cache, api }: TenantContext): Promise<void> {
  const object = cache.get(part, refOfPart(part));
  const owners = object?.metadata.ownerReferences ?? [];
  const ownerReferences = owners.filter(
    ({ apiVersion, kind }) => kind !== Tenant.kind || !apiVersion.startsWith(`${Tenant.group}/`),
  );
  if (object && ownerReferences.length < owners.length)
    await api.patch(part.of, object, { metadata: { ownerReferences } });
}

/** The driver's own manifests use this name too, so the Deployment goes only if the Tenant controls it. */
export function removeLegacyController({ tenant, cache, api, findings }: TenantContext): Promise<void> {
  return findings.step(`Deployment/${views.LEGACY_CONTROLLER.name}`, async () => {
    const legacy = cache.get(views.LegacyController, views.LEGACY_CONTROLLER);
    if (legacy && controllerOf(legacy)?.uid === tenant.metadata.uid) await api.delete(Deployment, legacy);
    return undefined;
  });
}
