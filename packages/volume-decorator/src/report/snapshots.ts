import { builtin, essentialsOf, indexBy, keyOf, view, type KubeObject } from '@stowage/reconcile';

interface VolumeSnapshot extends KubeObject {
  spec?: { source?: { persistentVolumeClaimName?: string } };
  status?: { readyToUse?: boolean };
}

export interface Snapshot extends KubeObject {
  claimName: string | undefined;
  isReady: boolean;
}

export const Snapshots = view(
  builtin<VolumeSnapshot>('snapshot.storage.k8s.io/v1', 'VolumeSnapshot', 'volumesnapshots'),
  {
    optional: true,
    project: (snapshot): Snapshot => ({
      metadata: essentialsOf(snapshot),
      claimName: snapshot.spec?.source?.persistentVolumeClaimName,
      isReady: snapshot.status?.readyToUse ?? false,
    }),
  },
);

export const snapshotsByClaim = indexBy(Snapshots, ({ metadata: { namespace }, claimName: name }) =>
  name ? keyOf({ namespace, name }) : undefined,
);
