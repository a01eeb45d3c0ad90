import { defineKind, Type, type ObjectOf } from '@stowage/reconcile';

/** The name that DWS uses, so that either program can release what the other has served. */
export const FINALIZER = 'dataworkflowservices.github.io/client_mount';

/** The ConfigMap that says that a real mounter serves its namespace. */
export const MARKER = 'stowage-mounter';

const State = Type.Enum(['mounted', 'unmounted']);
export type State = Type.Static<typeof State>;

const text = Type.Optional(Type.String());

const Device = Type.Object({
  type: Type.Enum(['lustre', 'lvm', 'reference']),
  lustre: Type.Optional(Type.Object({ fileSystemName: Type.String(), mgsAddresses: Type.String() })),
  lvm: Type.Optional(
    Type.Object({
      deviceType: Type.Enum(['nvme']),
      volumeGroup: text,
      logicalVolume: text,
      nvmeInfo: Type.Optional(
        Type.Array(
          Type.Object({
            deviceSerial: Type.String(),
            namespaceID: Type.String(),
            namespaceGUID: Type.String(),
          }),
        ),
      ),
    }),
  ),
  deviceReference: Type.Optional(
    Type.Object({
      objectReference: Type.Object({
        apiVersion: text,
        kind: text,
        namespace: text,
        name: text,
        uid: text,
        resourceVersion: text,
        fieldPath: text,
      }),
      data: Type.Optional(Type.Integer()),
    }),
  ),
});

const Mount = Type.Object({
  mountPath: Type.String({ description: 'The target on the node.' }),
  type: Type.Enum(['lustre', 'xfs', 'gfs2', 'none'], { description: '"none" is a raw block device.' }),
  targetType: Type.Enum(['file', 'directory']),
  options: Type.String(),
  device: Device,
  setPermissions: Type.Boolean({ description: 'Give the target to userID and groupID.' }),
  userID: Type.Optional(Type.Integer({ format: 'int64' })),
  groupID: Type.Optional(Type.Integer({ format: 'int64' })),
  compute: text,
});
export type Mount = Type.Static<typeof Mount>;

const MountError = Type.Object({
  type: Type.Enum(['Internal', 'User', 'WLM'], { description: 'Whose fault it is.' }),
  severity: Type.Enum(['Minor', 'Major', 'Fatal'], { description: 'Fatal cannot clear, and ends the job.' }),
  debugMessage: Type.String(),
  userMessage: text,
});
export type MountError = Type.Static<typeof MountError>;

const Status = Type.Object({
  mounts: Type.Array(Type.Object({ state: State, ready: Type.Boolean() }), {
    description: 'For each entry of spec.mounts, the state that is aimed at and whether it is reached.',
  }),
  allReady: Type.Boolean(),
  error: Type.Optional(MountError),
});
export type Status = Type.Static<typeof Status>;

/** As lenient as DWS's own CRD, so that the same manifests apply. Meaning is checked in `entries.ts`. */
export const ClientMount = defineKind({
  group: 'dataworkflowservices.github.io',
  version: ['v1alpha7', 'v1alpha6', 'v1alpha5', 'v1alpha4', 'v1alpha3', 'v1alpha2'],
  kind: 'ClientMount',
  plural: 'clientmounts',
  scope: 'Namespaced',
  schema: Type.Object({
    spec: Type.Optional(
      Type.Object({ node: Type.String(), desiredState: State, mounts: Type.Array(Mount, { minItems: 1 }) }),
    ),
    status: Type.Optional(Status),
  }),
  columns: [
    { name: 'DesiredState', type: 'string', jsonPath: '.spec.desiredState' },
    { name: 'Ready', type: 'boolean', jsonPath: '.status.allReady' },
    { name: 'Error', type: 'string', jsonPath: '.status.error.severity' },
    { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
  ],
});
export type ClientMount = ObjectOf<typeof ClientMount>;
