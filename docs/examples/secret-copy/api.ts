import { conditionsStatus, defineKind, LabelSelector, Type } from 'stowage/reconcile';

// Cluster-scoped, since whoever may write one can read any Secret.
export const SecretCopy = defineKind({
  group: 'example.org',
  version: 'v1',
  kind: 'SecretCopy',
  plural: 'secretcopies',
  scope: 'Cluster',
  schema: Type.Object({
    spec: Type.Object({
      source: Type.Object({ namespace: Type.String(), name: Type.String() }),
      namespaceSelector: LabelSelector,
    }),
    status: conditionsStatus({ namespaces: Type.Optional(Type.Array(Type.String())) }),
  }),
});
