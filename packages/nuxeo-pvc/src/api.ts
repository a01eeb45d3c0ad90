import { ClaimReport } from '@stowage/claims';
import { conditionsStatus, defineKind, LabelSelector, Type, type ObjectOf } from '@stowage/reconcile';

/** Whatever is not about claims belongs to whoever makes the Deployments, and is stored as given. */
const OPEN = { additionalProperties: true };

const Text = Type.Optional(Type.String());
const Strings = Type.Optional(Type.Record(Type.String(), Type.String()));
// Any text passes, so that a wrong size fails its own entry and not the whole Nuxeo.
const Size = Type.Optional(Type.Unsafe<string | number>({ 'x-kubernetes-int-or-string': true }));
const Resources = Type.Optional(Type.Object({ storage: Size }));
const reference = { apiGroup: Text, kind: Type.String(), name: Type.String() };

const ClaimTemplate = Type.Object(
  {
    metadata: Type.Optional(Type.Object({ name: Text, labels: Strings, annotations: Strings }, OPEN)),
    spec: Type.Optional(
      Type.Object({
        accessModes: Type.Optional(Type.Array(Type.String())),
        resources: Type.Optional(Type.Object({ requests: Resources, limits: Resources })),
        storageClassName: Text,
        selector: Type.Optional(LabelSelector),
        volumeMode: Text,
        volumeName: Text,
        volumeAttributesClassName: Text,
        dataSource: Type.Optional(Type.Object(reference)),
        dataSourceRef: Type.Optional(Type.Object({ ...reference, namespace: Text })),
      }),
    ),
  },
  OPEN,
);
export type ClaimTemplate = Type.Static<typeof ClaimTemplate>;

const StorageEntry = Type.Object({
  storageType: Type.Enum(['Binaries', 'TransientStore', 'Connect', 'Data', 'NuxeoTmp']),
  size: Size,
  volumeClaimTemplate: Type.Optional(ClaimTemplate),
  volumeSource: Type.Optional(
    Type.Object({ persistentVolumeClaim: Type.Optional(Type.Object({ claimName: Text }, OPEN)) }, OPEN),
  ),
});
export type StorageEntry = Type.Static<typeof StorageEntry>;

const NodeSet = Type.Object(
  { name: Text, replicas: Type.Optional(Type.Integer()), storage: Type.Optional(Type.Array(StorageEntry)) },
  OPEN,
);

export const Nuxeo = defineKind({
  group: 'appzygy.net',
  version: 'v1alpha1',
  kind: 'Nuxeo',
  plural: 'nuxeos',
  scope: 'Namespaced',
  schema: Type.Object({
    spec: Type.Object({ nodeSets: Type.Array(NodeSet, { minItems: 1 }) }, OPEN),
    status: conditionsStatus({
      claims: Type.Optional(Type.Array(ClaimReport)),
      warnings: Type.Optional(Type.Array(Type.String())),
      // The Nuxeo operator's own fields, which we never write.
      desiredNodes: Type.Optional(Type.Integer()),
      availableNodes: Type.Optional(Type.Integer()),
      status: Text,
    }),
  }),
  columns: [
    { name: 'Ready', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
    { name: 'Reason', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].reason' },
    { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    {
      name: 'Message',
      type: 'string',
      jsonPath: '.status.conditions[?(@.type=="Ready")].message',
      priority: 1,
    },
  ],
});
export type Nuxeo = ObjectOf<typeof Nuxeo>;
