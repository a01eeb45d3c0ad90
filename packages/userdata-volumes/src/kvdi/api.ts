// kvdi's kinds, with only the fields that are read here. Their CRDs are kvdi's to install.
import { defineKind, Type, view, type ObjectOf } from '@stowage/reconcile';
import { ClaimTemplate } from '../api.ts';

const Text = Type.Optional(Type.String());

export const VDICluster = defineKind({
  group: 'app.kvdi.io',
  version: 'v1',
  kind: 'VDICluster',
  plural: 'vdiclusters',
  scope: 'Cluster',
  schema: Type.Object({
    spec: Type.Optional(
      Type.Object({
        appNamespace: Text,
        userdataSpec: Type.Optional(
          Type.Object({ ...ClaimTemplate.properties, retainPVCs: Type.Optional(Type.Boolean()) }),
        ),
        userdataSelector: Type.Optional(Type.Object({ matchName: Text, matchLabel: Text })),
      }),
    ),
  }),
});
export type VDICluster = ObjectOf<typeof VDICluster>;

export const Session = defineKind({
  group: 'desktops.kvdi.io',
  version: 'v1',
  kind: 'Session',
  plural: 'sessions',
  scope: 'Namespaced',
  schema: Type.Object({
    spec: Type.Optional(Type.Object({ vdiCluster: Type.String(), template: Text, user: Text })),
  }),
});
export type Session = ObjectOf<typeof Session>;

export const Clusters = view(VDICluster, { optional: true });
export const Sessions = view(Session, { optional: true });
