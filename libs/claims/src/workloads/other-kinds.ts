import { builtin, essentialsOf, view, type KubeObject, type View } from '@stowage/reconcile';
import type { Workload } from './workload.ts';

/** Kinds that name claims without owning them, and that have no pod or built-in workload while they rest. */
const KINDS = [
  ['v1', 'ReplicationController'],
  ['apps.openshift.io/v1', 'DeploymentConfig'],
  ['argoproj.io/v1alpha1', 'CronWorkflow'],
  ['argoproj.io/v1alpha1', 'WorkflowTemplate'],
  ['keda.sh/v1alpha1', 'ScaledJob'],
  ['kubevirt.io/v1', 'VirtualMachine'],
] as const;

export const OtherWorkloads: View<Workload>[] = KINDS.map(([apiVersion, kind]) =>
  view(builtin<KubeObject & { spec?: unknown }>(apiVersion, kind, `${kind.toLowerCase()}s`), {
    optional: true,
    project: (object): Workload => ({
      metadata: essentialsOf(object),
      type: { apiVersion, kind },
      replicas: undefined,
      mounts: claimNamesIn(object.spec).map((claimName) => ({ claimName, readOnly: false })),
    }),
  }),
);

function claimNamesIn(value: unknown, field?: string): string[] {
  if (typeof value === 'string') return field === 'claimName' ? [value] : [];
  if (typeof value !== 'object' || value === null) return [];
  // A KubeVirt DataVolume's claim has its name.
  return Object.entries(value).flatMap(([key, part]) =>
    claimNamesIn(part, field === 'dataVolume' && key === 'name' ? 'claimName' : key),
  );
}
