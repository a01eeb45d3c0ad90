import { conditionsStatus, defineKind, Type, type ObjectOf } from '@stowage/reconcile';

export const TENANT_NAME = 'tenant';
export const DRIVER = 'csi.kubevirt.io';
export const DRIVER_NAMESPACE = 'kubevirt-csi-driver';
/** The name of the DaemonSet, and of its ServiceAccount, ClusterRole and binding. */
export const PLUGIN = 'kubevirt-csi-node';
export const ZONE = 'topology.kubernetes.io/zone';
export const REGION = 'topology.kubernetes.io/region';

const text = (description: string): Type.TOptional<Type.TString> =>
  Type.Optional(Type.String({ description }));
const flag = (description: string): Type.TOptional<Type.TBoolean> =>
  Type.Optional(Type.Boolean({ description }));
const StringMap = Type.Record(Type.String(), Type.String());

// The schema has no enums or patterns: meaning is checked entry by entry, so that a bad one fails alone.
const classFields = {
  name: text('The name of the class. Default: "kubevirt-" and the name of the infra class.'),
  isDefaultClass: flag("Enforced if given. If absent, an administrator's own choice stands."),
};

const StorageClassEntry = Type.Object({
  ...classFields,
  infraStorageClassName: Type.String({ description: 'The StorageClass in the infrastructure cluster.' }),
  bus: text('The bus on which disks are attached. Default for a new class: scsi.'),
  volumeBindingMode: text('Immediate (the default for a new class) or WaitForFirstConsumer.'),
  reclaimPolicy: text('Delete (the default for a new class) or Retain.'),
  allowVolumeExpansion: flag('Default for a new class: false.'),
  labels: Type.Optional(StringMap),
  zones: Type.Optional(Type.Array(Type.String())),
  regions: Type.Optional(Type.Array(Type.String())),
  combineTopologies: flag(
    'A node must be in a listed zone and a listed region. By default either is enough.',
  ),
});
export type StorageClassEntry = Type.Static<typeof StorageClassEntry>;

const SnapshotClassEntry = Type.Object({
  ...classFields,
  infraVolumeSnapshotClass: Type.String({ description: 'The class in the infrastructure cluster.' }),
  deletionPolicy: text('Delete (the default for a new class) or Retain.'),
});
export type SnapshotClassEntry = Type.Static<typeof SnapshotClassEntry>;

// Untyped, since a quantity may be written as 1, 0.5 or "500m".
// The server drops a null, which a bare `Unknown` would keep.
const Quantities = Type.Optional(
  Type.Record(Type.String(), Type.Unknown({ 'x-kubernetes-preserve-unknown-fields': true })),
);

const ContainerOptions = Type.Object({
  image: text('Used as written, whatever --overwrite-registry says.'),
  resources: Type.Optional(Type.Object({ requests: Quantities, limits: Quantities })),
});
export type ContainerOptions = Type.Static<typeof ContainerOptions>;

const Toleration = Type.Object({
  key: Type.Optional(Type.String()),
  operator: Type.Optional(Type.String()),
  value: Type.Optional(Type.String()),
  effect: Type.Optional(Type.String()),
  tolerationSeconds: Type.Optional(Type.Integer({ format: 'int64' })),
});

const PluginOptions = Type.Object({
  driver: Type.Optional(ContainerOptions),
  registrar: Type.Optional(ContainerOptions),
  livenessProbe: Type.Optional(ContainerOptions),
  imagePullPolicy: text('Always (the default), IfNotPresent or Never.'),
  imagePullSecrets: Type.Optional(Type.Array(Type.Object({ name: Type.String() }))),
  kubeletDir: text("The kubelet's root directory. Default: /var/lib/kubelet."),
  tolerations: Type.Optional(Type.Array(Toleration, { description: 'Default: every taint is tolerated.' })),
  nodeSelector: Type.Optional(StringMap),
});
export type PluginOptions = Type.Static<typeof PluginOptions>;

const ResourceCondition = Type.Object({
  resource: Type.String(),
  operationResult: Type.String({ description: 'applied, kept, waiting or failed.' }),
  reason: Type.Optional(Type.String()),
  message: Type.Optional(Type.String()),
  lastTransitionTime: Type.Optional(Type.String({ format: 'date-time' })),
});
export type ResourceCondition = Type.Static<typeof ResourceCondition>;

const Rollout = Type.Object({ desired: Type.Integer(), updated: Type.Integer(), available: Type.Integer() });
export type Rollout = Type.Static<typeof Rollout>;

const Warning = Type.Object({ reason: Type.String(), message: Type.String() });
export type Warning = Type.Static<typeof Warning>;

/** A superset of Kubermatic's Tenant. */
export const Tenant = defineKind({
  group: 'csiprovisioner.kubevirt.io',
  version: 'v1alpha1',
  kind: 'Tenant',
  plural: 'tenants',
  scope: 'Cluster',
  schema: Type.Object({
    spec: Type.Optional(
      Type.Object({
        imageRepository: text('Accepted and unused. See nodePlugin.'),
        imageTag: text('Accepted and unused. See nodePlugin.'),
        storageClasses: Type.Optional(Type.Array(StorageClassEntry)),
        volumeSnapshotClasses: Type.Optional(Type.Array(SnapshotClassEntry)),
        nodePlugin: Type.Optional(PluginOptions),
      }),
    ),
    status: conditionsStatus({
      nodePlugin: Type.Optional(Rollout),
      resourceConditions: Type.Optional(Type.Array(ResourceCondition)),
      warnings: Type.Optional(Type.Array(Warning)),
    }),
  }),
  columns: [
    { name: 'Ready', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
    { name: 'Reason', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].reason' },
    { name: 'Nodes', type: 'integer', jsonPath: '.status.nodePlugin.desired' },
    { name: 'Up-to-date', type: 'integer', jsonPath: '.status.nodePlugin.updated' },
    { name: 'Available', type: 'integer', jsonPath: '.status.nodePlugin.available' },
    { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    {
      name: 'Message',
      type: 'string',
      jsonPath: '.status.conditions[?(@.type=="Ready")].message',
      priority: 1,
    },
  ],
});
export type Tenant = ObjectOf<typeof Tenant>;

const snapshotApi = { group: 'snapshot.storage.k8s.io', version: 'v1' };
const classUser = Type.Object({
  spec: Type.Optional(Type.Object({ volumeSnapshotClassName: Type.Optional(Type.String()) })),
});

export const VolumeSnapshotClass = defineKind({
  ...snapshotApi,
  kind: 'VolumeSnapshotClass',
  plural: 'volumesnapshotclasses',
  scope: 'Cluster',
  schema: Type.Object({
    driver: Type.String(),
    deletionPolicy: Type.Optional(Type.String()),
    parameters: Type.Optional(StringMap),
  }),
});
export type VolumeSnapshotClass = ObjectOf<typeof VolumeSnapshotClass>;

export const VolumeSnapshot = defineKind({
  ...snapshotApi,
  kind: 'VolumeSnapshot',
  plural: 'volumesnapshots',
  scope: 'Namespaced',
  schema: classUser,
});

export const VolumeSnapshotContent = defineKind({
  ...snapshotApi,
  kind: 'VolumeSnapshotContent',
  plural: 'volumesnapshotcontents',
  scope: 'Cluster',
  schema: classUser,
});
