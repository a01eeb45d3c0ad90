import { conditionsStatus, defineKind, Type } from 'stowage/reconcile';

export const Sandbox = defineKind({
  group: 'example.org',
  version: 'v1',
  kind: 'Sandbox',
  plural: 'sandboxes',
  scope: 'Namespaced',
  schema: Type.Object({
    spec: Type.Object(
      { snapshotName: Type.String(), minSize: Type.String({ default: '1Gi' }) },
      { 'x-kubernetes-validations': [{ rule: 'self == oldSelf', message: 'cannot be changed' }] },
    ),
    status: conditionsStatus({ volumeName: Type.Optional(Type.String()) }),
  }),
});

// Another project's kind, by only the fields that we read.
export const VolumeSnapshot = defineKind({
  group: 'snapshot.storage.k8s.io',
  version: 'v1',
  kind: 'VolumeSnapshot',
  plural: 'volumesnapshots',
  scope: 'Namespaced',
  schema: Type.Object({
    status: Type.Optional(
      Type.Partial(Type.Object({ readyToUse: Type.Boolean(), restoreSize: Type.String() })),
    ),
  }),
});
