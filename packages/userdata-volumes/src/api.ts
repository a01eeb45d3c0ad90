import { DEFAULT_HOME_GROWTH } from '@stowage/claims';
import {
  conditionsStatus,
  defineKind,
  LabelSelector,
  Type,
  type Column,
  type ObjectOf,
} from '@stowage/reconcile';

const API = { group: 'stowage.dev', version: 'v1alpha1' };

const NAME = {
  maxLength: 253,
  pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$',
};

const text = (description: string): Type.TOptional<Type.TString> =>
  Type.Optional(Type.String({ description }));

const quantity = (description: string): Type.TUnion<[Type.TInteger, Type.TString]> =>
  Type.Union([Type.Integer(), Type.String()], { description, 'x-kubernetes-int-or-string': true });

const column = (name: string, jsonPath: string): Column => ({ name, type: 'string', jsonPath });

const count = (description: string): Type.TOptional<Type.TInteger> =>
  Type.Optional(Type.Integer({ description }));

const counter = (name: string, field: string): Column => ({
  name,
  type: 'integer',
  jsonPath: `.status.${field}`,
});

const AGE: Column = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };

const READINESS: Column[] = [
  column('Ready', '.status.conditions[?(@.type=="Ready")].status'),
  column('Reason', '.status.conditions[?(@.type=="Ready")].reason'),
  { ...column('Message', '.status.conditions[?(@.type=="Ready")].message'), priority: 1 },
];

const Amounts = Type.Optional(Type.Record(Type.String(), quantity('A quantity, such as 10Gi.')));

const source = { apiGroup: Type.Optional(Type.String()), kind: Type.String(), name: Type.String() };

export const ClaimTemplate = Type.Object(
  {
    accessModes: Type.Optional(
      Type.Array(Type.Enum(['ReadWriteOnce', 'ReadWriteOncePod', 'ReadWriteMany', 'ReadOnlyMany'])),
    ),
    resources: Type.Optional(Type.Object({ requests: Amounts, limits: Amounts })),
    storageClassName: Type.Optional(Type.String()),
    volumeAttributesClassName: Type.Optional(Type.String()),
    volumeMode: Type.Optional(Type.Enum(['Filesystem', 'Block'])),
    selector: Type.Optional(LabelSelector),
    dataSource: Type.Optional(Type.Object(source)),
    dataSourceRef: Type.Optional(Type.Object({ ...source, namespace: Type.Optional(Type.String()) })),
    volumeName: text('Refused, since it would give every user the same volume.'),
  },
  { description: "The spec of each user's first claim." },
);

const SIZE = "self.claimTemplate.resources.requests['storage']";

// What is no quantity at all is the controller's to report.
const TEMPLATE_FITS = {
  rule:
    `!has(self.maxSize) || !self.claimTemplate.?resources.?requests[?'storage'].hasValue() || ` +
    `!isQuantity(string(self.maxSize)) || !isQuantity(string(${SIZE})) || ` +
    `!quantity(string(${SIZE})).isGreaterThan(quantity(string(self.maxSize)))`,
  message: 'must be at least spec.claimTemplate.resources.requests.storage',
  fieldPath: '.maxSize',
};

/** The rules for a set of homes, of which each user has one. */
export const UserVolumePool = defineKind({
  ...API,
  kind: 'UserVolumePool',
  plural: 'uservolumepools',
  scope: 'Cluster',
  schema: Type.Object({
    spec: Type.Object(
      {
        claimTemplate: ClaimTemplate,
        namespaceSelector: Type.Object(LabelSelector.properties, {
          description: 'The namespaces that homes may enter. {} means all.',
        }),
        maxSize: Type.Optional(
          quantity(
            `The most that a request may ask for. Default: ${DEFAULT_HOME_GROWTH} times the template's size.`,
          ),
        ),
        retainClaims: Type.Optional(
          Type.Boolean({ default: false, description: 'Keep an idle claim until its user asks elsewhere.' }),
        ),
        onVolumeLost: Type.Optional(
          Type.Enum(['Block', 'StartEmpty'], {
            default: 'Block',
            description: 'What a user gets whose PersistentVolume has vanished.',
          }),
        ),
      },
      { 'x-kubernetes-validations': [TEMPLATE_FITS] },
    ),
    status: conditionsStatus({
      homes: count('All homes that have a volume.'),
      inUse: count('Those that a pod has.'),
      parked: count('Those that have no claim.'),
      growing: count('Those whose claim has asked for more than it has.'),
      tooSmall: count(
        'Those that are smaller than the template, or than they were granted, and are not growing.',
      ),
      closed: count('Those that wait for a delayed purge.'),
      totalSize: text("The sum of the homes' capacities."),
    }),
  }),
  columns: [
    column('Class', '.spec.claimTemplate.storageClassName'),
    column('Size', '.spec.claimTemplate.resources.requests.storage'),
    column('Max', '.spec.maxSize'),
    counter('Homes', 'homes'),
    counter('In-Use', 'inUse'),
    counter('Parked', 'parked'),
    counter('Growing', 'growing'),
    counter('Too-Small', 'tooSmall'),
    { ...counter('Closed', 'closed'), priority: 1 },
    column('Total', '.status.totalSize'),
    ...READINESS,
    AGE,
  ],
});
export type UserVolumePool = ObjectOf<typeof UserVolumePool>;

/** Asks for a user's home as a claim in this namespace, for as long as the request exists. */
export const UserVolumeRequest = defineKind({
  ...API,
  kind: 'UserVolumeRequest',
  plural: 'uservolumerequests',
  scope: 'Namespaced',
  schema: Type.Object({
    spec: Type.Object(
      {
        pool: Type.String({ ...NAME, description: 'The name of a UserVolumePool.' }),
        user: Type.String({ minLength: 1, maxLength: 255, description: 'Any text, compared exactly.' }),
        claimName: Type.Optional(Type.String({ ...NAME, description: "Default: the request's own name." })),
        size: Type.Optional(quantity("The least size of the home. Default: that of the pool's template.")),
        ttlSecondsUnlessOwned: Type.Optional(
          Type.Integer({
            format: 'int32',
            minimum: 1,
            description: 'From this age on, the request is deleted if it has no ownerReferences.',
          }),
        ),
      },
      { 'x-kubernetes-validations': [{ rule: 'self == oldSelf', message: 'spec is immutable' }] },
    ),
    status: conditionsStatus({
      claimName: text('The claim to mount. It is set as soon as the claim exists.'),
      claimUID: text('Tells that claim from a namesake.'),
      volumeName: text("The user's PersistentVolume."),
      zone: text("The volume's zone. Several are joined by commas."),
    }),
  }),
  columns: [
    column('Pool', '.spec.pool'),
    column('User', '.spec.user'),
    column('Claim', '.status.claimName'),
    column('Volume', '.status.volumeName'),
    column('Zone', '.status.zone'),
    ...READINESS,
    AGE,
  ],
});
export type UserVolumeRequest = ObjectOf<typeof UserVolumeRequest>;

/**
 * Remembers that a user was given a volume. The record on a volume vanishes with it, so without this a user whose
 * volume is lost would look new. It grants nothing, and is rebuilt from the volume.
 */
export const UserVolumeReceipt = defineKind({
  ...API,
  kind: 'UserVolumeReceipt',
  plural: 'uservolumereceipts',
  scope: 'Cluster',
  schema: Type.Object({
    spec: Type.Object({
      pool: Type.String(),
      user: Type.String(),
      volumeName: Type.String(),
      formerVolumeNames: Type.Optional(Type.Array(Type.String(), { description: 'Oldest first.' })),
    }),
  }),
  columns: [
    column('Pool', '.spec.pool'),
    column('User', '.spec.user'),
    column('Volume', '.spec.volumeName'),
    AGE,
  ],
});
export type UserVolumeReceipt = ObjectOf<typeof UserVolumeReceipt>;

export const crds = [UserVolumePool, UserVolumeRequest, UserVolumeReceipt];
