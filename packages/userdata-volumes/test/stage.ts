import {
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
  type Manifest,
  type Ref,
} from '@stowage/reconcile';
import {
  eventually,
  LOCAL_PROVISIONER,
  startProvisioner,
  type Cluster,
  type Scenario,
} from '@stowage/testing';
import { UserVolumeReceipt, UserVolumeRequest } from '../src/api.ts';
import { homeAnnotations, homeKeyOf, keyFor, receiptName, type Owner } from '../src/core/keys.ts';
import { actorsOn, template, withoutPools } from './fixtures.ts';

export const alpha = { pool: 'homes', user: 'alpha' };
export const HOME = 'alpha';
export const stranger = { namespace: 'stranger', name: 'anything' };

export const claimSpec = { ...template, storageClassName: 'by-hand' };

export const invariantsFor = (
  isTheUsers: (claim: PersistentVolumeClaim) => boolean,
): Scenario['invariants'] => ({
  'the home is never free': (world) => {
    const home = world.get(PersistentVolume, { name: HOME });
    return !home || home.spec?.claimRef !== undefined;
  },
  'the home is never deleted': (world, before) => {
    const home = world.get(PersistentVolume, { name: HOME });
    return (
      !before.get(PersistentVolume, { name: HOME }) ||
      (home !== undefined && !home.metadata.deletionTimestamp)
    );
  },
  'the home is never bound for anyone else': (world) =>
    world.list(PersistentVolumeClaim).every((claim) => claim.spec?.volumeName !== HOME || isTheUsers(claim)),
  'the user has one claim at a time': (world) =>
    world.list(PersistentVolumeClaim).filter(isTheUsers).length <= 1,
});

/**
 * A pool whose volumes only the steps provision, so that a stranger's claim that fits them waits throughout.
 * The local provisioner still grows and destroys them.
 */
export async function setStage(cluster: Cluster) {
  const { api } = cluster;
  const actors = actorsOn(api);
  await startProvisioner(cluster);
  await api.create(StorageClass, {
    metadata: { name: 'by-hand' },
    provisioner: 'example.org/by-hand',
    allowVolumeExpansion: true,
  });
  for (const name of ['here', 'there', 'stranger']) await api.create(Namespace, { metadata: { name } });
  await api.create(PersistentVolumeClaim, { metadata: stranger, spec: claimSpec });
  await actors.createPool(alpha.pool, { claimTemplate: claimSpec });

  const volumeFor = (
    name: string,
    claim: Ref & { uid: string },
    owner?: Owner,
  ): Manifest<PersistentVolume> => ({
    metadata: {
      name,
      annotations: {
        'pv.kubernetes.io/provisioned-by': LOCAL_PROVISIONER,
        ...(owner && homeAnnotations(owner)),
      },
    },
    spec: {
      storageClassName: claimSpec.storageClassName,
      accessModes: claimSpec.accessModes,
      capacity: claimSpec.resources.requests,
      persistentVolumeReclaimPolicy: owner ? 'Retain' : 'Delete',
      claimRef: { namespace: claim.namespace, name: claim.name, uid: claim.uid },
      hostPath: { path: `${cluster.folder}/${name}` },
    },
  });

  return {
    ...actors,
    scenario: (steps: Scenario['steps']): Scenario => ({
      operator: () => withoutPools,
      observe: [UserVolumeRequest, UserVolumeReceipt, PersistentVolumeClaim, PersistentVolume],
      invariants: invariantsFor((claim) => homeKeyOf(claim) === keyFor(alpha)),
      steps,
    }),
    /** Makes the claim's volume, once there is a claim. */
    async provision(ref: Ref, name = HOME) {
      const claim = await eventually(async () => (await actors.claim(ref)).metadata);
      await api.create(PersistentVolume, volumeFor(name, claim));
    },
    /** Starts from a home that was given up, without the writes that lead there. */
    async startParked(owner = alpha, name = HOME) {
      const metadata = { name: receiptName(keyFor(owner)) };
      await api.create(UserVolumeReceipt, { metadata, spec: { ...owner, volumeName: name } });
      await api.create(
        PersistentVolume,
        volumeFor(name, { namespace: 'here', name: 'parked:old', uid: 'old' }, owner),
      );
    },
  };
}
