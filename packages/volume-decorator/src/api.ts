import { defineKind, Type, type ObjectOf } from '@stowage/reconcile';

/** The most entries that a list in the status holds. */
export const LIST_LIMIT = 20;

const time = (description: string): Type.TString => Type.String({ format: 'date-time', description });

const referenceFields = {
  apiVersion: Type.String(),
  kind: Type.String(),
  namespace: Type.Optional(Type.String()),
  name: Type.String(),
  uid: Type.String(),
};

const Reference = Type.Object(referenceFields);
export type Reference = Type.Static<typeof Reference>;

const WorkloadEntry = Type.Object({
  ...referenceFields,
  readOnly: Type.Boolean(),
  replicas: Type.Optional(Type.Integer({ format: 'int32' })),
  timestamp: time('When the workload was first listed here.'),
});
export type WorkloadEntry = Type.Static<typeof WorkloadEntry>;

const IdleAttachment = Type.Object({ node: Type.String(), since: time('When it was first seen idle.') });
export type IdleAttachment = Type.Static<typeof IdleAttachment>;

/** The worst first. */
export const SEVERITIES = ['critical', 'warning', 'info'] as const;
export type Severity = (typeof SEVERITIES)[number];

const Finding = Type.Object({
  reason: Type.String(),
  // The first release stored none.
  severity: Type.Enum(SEVERITIES, { default: 'warning' }),
  message: Type.String({ description: 'What is wrong, and the next step.' }),
  command: Type.Optional(Type.String({ description: 'That step, where a command takes it.' })),
});
export type Finding = Type.Static<typeof Finding>;

const count = Type.Optional(Type.Integer({ format: 'int64' }));

const Usage = Type.Object(
  {
    time: Type.Optional(time('When the kubelet took the sample.')),
    usedBytes: count,
    availableBytes: count,
    capacityBytes: count,
    inodesUsed: count,
    inodesFree: count,
    inodes: count,
    source: Type.Optional(Type.String({ description: 'How the kubelet was asked: kubelet or apiserver.' })),
    reason: Type.Optional(Type.String({ description: 'Why there are no figures, or no fresh ones.' })),
    message: Type.Optional(Type.String()),
    node: Type.Optional(Type.String({ description: 'The node that the reason is about.' })),
  },
  { description: 'How full the file system is. The last sample outlives the mount.' },
);
export type Usage = Type.Static<typeof Usage>;

const Point = Type.Object({
  time: time("By the controller's clock."),
  usedBytes: Type.Integer({ format: 'int64' }),
});
export type Point = Type.Static<typeof Point>;

const Status = Type.Object({
  statuses: Type.Array(Type.Enum(['Creating', 'Available', 'InUse', 'Expanding', 'Lost', 'Deleting'])),
  use: Type.Enum(['InUse', 'Idle', 'Leftover', 'Unreferenced'], {
    description:
      'InUse: a pod or a move uses the claim. Idle: no pod does, but a template, an owner, a user or a clone needs it. ' +
      'Leftover: its StatefulSet was scaled down. Unreferenced: none of these.',
  }),
  idleSince: Type.Optional(time('No pod is known to have used the claim since.')),
  lastUsedBy: Type.Optional(Reference),
  workloads: Type.Array(WorkloadEntry, { description: 'Top-level workloads, those with pods first.' }),
  mountedNodes: Type.Array(Type.String(), { description: 'The nodes of the pods that use the claim.' }),
  idleAttachments: Type.Array(IdleAttachment, {
    description: 'Nodes to which the volume is attached though no pod there uses it.',
  }),
  totals: Type.Object(
    { workloads: Type.Integer(), mountedNodes: Type.Integer(), idleAttachments: Type.Integer() },
    { description: `The lengths of the lists before they were cut to ${LIST_LIMIT} entries.` },
  ),
  move: Type.Optional(
    Type.String({ description: 'Where the move stands that has the claim, or whose temporary claim it is.' }),
  ),
  usageBytes: Type.Optional(
    Type.Integer({ format: 'int64', description: 'The same as usage.usedBytes. Absent when unknown.' }),
  ),
  usage: Usage,
  usageHistory: Type.Optional(Type.Array(Point, { description: 'Up to three samples, for fullAt.' })),
  fullAt: Type.Optional(time('When the volume will be full, if it goes on filling as it has.')),
  findings: Type.Array(Finding, { description: 'The worst first, with at most one entry for each reason.' }),
  summary: Type.Object(
    {
      state: Type.String(),
      workloads: Type.String(),
      nodes: Type.String(),
      used: Type.String(),
      findings: Type.String(),
    },
    { description: 'Text for the columns of kubectl get. Programs should read the other fields.' },
  ),
});
export type Status = Type.Static<typeof Status>;

export const PersistentVolumeClaimRuntime = defineKind({
  group: 'storage.tkestack.io',
  version: 'v1',
  kind: 'PersistentVolumeClaimRuntime',
  plural: 'persistentvolumeclaimruntimes',
  shortNames: ['pvcr', 'pvcrs'],
  scope: 'Namespaced',
  schema: Type.Object({ status: Type.Optional(Status) }),
  columns: [
    { name: 'State', type: 'string', jsonPath: '.status.summary.state' },
    { name: 'Workloads', type: 'string', jsonPath: '.status.summary.workloads' },
    { name: 'Nodes', type: 'string', jsonPath: '.status.summary.nodes' },
    { name: 'Used', type: 'string', jsonPath: '.status.summary.used' },
    { name: 'Idle', type: 'date', jsonPath: '.status.idleSince' },
    { name: 'Findings', type: 'string', jsonPath: '.status.summary.findings' },
    { name: 'Last used by', type: 'string', jsonPath: '.status.lastUsedBy.name', priority: 1 },
    { name: 'Sampled', type: 'date', jsonPath: '.status.usage.time', priority: 1 },
    { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp', priority: 1 },
  ],
});
export type PersistentVolumeClaimRuntime = ObjectOf<typeof PersistentVolumeClaimRuntime>;
