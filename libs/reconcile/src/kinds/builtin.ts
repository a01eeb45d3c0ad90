import type * as models from '@kubernetes/client-node';
import * as Type from 'typebox';
import { kindWithType, type Kind } from './kind.ts';
import type { KubeObject } from './object.ts';

/** A model of `@kubernetes/client-node` as it travels: times are strings, and `_from` is `from`. */
type Wire<T> = T extends Date
  ? string
  : T extends (infer Item)[]
    ? Wire<Item>[]
    : T extends object
      ? { [K in keyof T as K extends `_${infer Name}` ? Name : K]: Wire<T[K]> }
      : T;

/** The type of a built-in kind's objects, from its model: `Builtin<V1Ingress>`. */
export type Builtin<Model> = KubeObject & Omit<Wire<Model>, keyof KubeObject>;

/**
 * Names a kind that is built into Kubernetes. The server has validated its objects, so it needs no schema.
 *
 * @example
 * const Ingress = builtin<Builtin<V1Ingress>>('networking.k8s.io/v1', 'Ingress', 'ingresses');
 */
export function builtin<T extends KubeObject>(
  apiVersion: string,
  kind: string,
  plural: string,
  scope: Kind['scope'] = 'Namespaced',
): Kind<T> {
  const slash = apiVersion.indexOf('/');
  const [group, version] = [apiVersion.slice(0, Math.max(slash, 0)), apiVersion.slice(slash + 1)];
  return kindWithType({ group, version, kind, plural, scope, schema: Type.Object({}) });
}

/** `v1` ConfigMap. */
export const ConfigMap = builtin<ConfigMap>('v1', 'ConfigMap', 'configmaps');
export type ConfigMap = Builtin<models.V1ConfigMap>;

/** `v1` Namespace. */
export const Namespace = builtin<Namespace>('v1', 'Namespace', 'namespaces', 'Cluster');
export type Namespace = Builtin<models.V1Namespace>;

/** `v1` Node. */
export const Node = builtin<Node>('v1', 'Node', 'nodes', 'Cluster');
export type Node = Builtin<models.V1Node>;

/** `v1` PersistentVolume. */
export const PersistentVolume = builtin<PersistentVolume>(
  'v1',
  'PersistentVolume',
  'persistentvolumes',
  'Cluster',
);
export type PersistentVolume = Builtin<models.V1PersistentVolume>;

/** `v1` PersistentVolumeClaim. */
export const PersistentVolumeClaim = builtin<PersistentVolumeClaim>(
  'v1',
  'PersistentVolumeClaim',
  'persistentvolumeclaims',
);
export type PersistentVolumeClaim = Builtin<models.V1PersistentVolumeClaim>;

/** `v1` Pod. */
export const Pod = builtin<Pod>('v1', 'Pod', 'pods');
export type Pod = Builtin<models.V1Pod>;

/** `v1` Secret. */
export const Secret = builtin<Secret>('v1', 'Secret', 'secrets');
export type Secret = Builtin<models.V1Secret>;

/** `v1` Service. */
export const Service = builtin<Service>('v1', 'Service', 'services');
export type Service = Builtin<models.V1Service>;

/** `v1` ServiceAccount. */
export const ServiceAccount = builtin<ServiceAccount>('v1', 'ServiceAccount', 'serviceaccounts');
export type ServiceAccount = Builtin<models.V1ServiceAccount>;

/** `apps/v1` DaemonSet. */
export const DaemonSet = builtin<DaemonSet>('apps/v1', 'DaemonSet', 'daemonsets');
export type DaemonSet = Builtin<models.V1DaemonSet>;

/** `apps/v1` Deployment. */
export const Deployment = builtin<Deployment>('apps/v1', 'Deployment', 'deployments');
export type Deployment = Builtin<models.V1Deployment>;

/** `apps/v1` ReplicaSet. */
export const ReplicaSet = builtin<ReplicaSet>('apps/v1', 'ReplicaSet', 'replicasets');
export type ReplicaSet = Builtin<models.V1ReplicaSet>;

/** `apps/v1` StatefulSet. */
export const StatefulSet = builtin<StatefulSet>('apps/v1', 'StatefulSet', 'statefulsets');
export type StatefulSet = Builtin<models.V1StatefulSet>;

/** `batch/v1` CronJob. */
export const CronJob = builtin<CronJob>('batch/v1', 'CronJob', 'cronjobs');
export type CronJob = Builtin<models.V1CronJob>;

/** `batch/v1` Job. */
export const Job = builtin<Job>('batch/v1', 'Job', 'jobs');
export type Job = Builtin<models.V1Job>;

/** `storage.k8s.io/v1` CSIDriver. */
export const CSIDriver = builtin<CSIDriver>('storage.k8s.io/v1', 'CSIDriver', 'csidrivers', 'Cluster');
export type CSIDriver = Builtin<models.V1CSIDriver>;

/** `storage.k8s.io/v1` StorageClass. */
export const StorageClass = builtin<StorageClass>(
  'storage.k8s.io/v1',
  'StorageClass',
  'storageclasses',
  'Cluster',
);
export type StorageClass = Builtin<models.V1StorageClass>;

/** `storage.k8s.io/v1` VolumeAttachment. */
export const VolumeAttachment = builtin<VolumeAttachment>(
  'storage.k8s.io/v1',
  'VolumeAttachment',
  'volumeattachments',
  'Cluster',
);
export type VolumeAttachment = Builtin<models.V1VolumeAttachment>;

/** `rbac.authorization.k8s.io/v1` ClusterRole. */
export const ClusterRole = builtin<ClusterRole>(
  'rbac.authorization.k8s.io/v1',
  'ClusterRole',
  'clusterroles',
  'Cluster',
);
export type ClusterRole = Builtin<models.V1ClusterRole>;

/** `rbac.authorization.k8s.io/v1` ClusterRoleBinding. */
export const ClusterRoleBinding = builtin<ClusterRoleBinding>(
  'rbac.authorization.k8s.io/v1',
  'ClusterRoleBinding',
  'clusterrolebindings',
  'Cluster',
);
export type ClusterRoleBinding = Builtin<models.V1ClusterRoleBinding>;

/** `coordination.k8s.io/v1` Lease. */
export const Lease = builtin<Lease>('coordination.k8s.io/v1', 'Lease', 'leases');
export type Lease = Builtin<models.V1Lease>;

/** `events.k8s.io/v1` Event. */
export const Event = builtin<Event>('events.k8s.io/v1', 'Event', 'events');
export type Event = Builtin<models.EventsV1Event>;

/** `apiextensions.k8s.io/v1` CustomResourceDefinition. */
export const CustomResourceDefinition = builtin<CustomResourceDefinition>(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  'customresourcedefinitions',
  'Cluster',
);
export type CustomResourceDefinition = Builtin<models.V1CustomResourceDefinition>;
