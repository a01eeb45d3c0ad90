import {
  builtin,
  can,
  defineKind,
  keyOf,
  NotServedError,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
  Type,
  type Access,
  type Api,
  type Kind,
  type KubeObject,
  type Manifest,
  type ObjectOf,
} from '@stowage/reconcile';
import { classNameOf } from './spec.ts';

/** Annotation by which Kubernetes asks a provisioner for the claim's volume. */
export const PROVISIONER = 'volume.kubernetes.io/storage-provisioner';
/** Annotation by which the scheduler tells a provisioner where a volume is needed. */
export const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
/** No API calls a provisioner off, so a deleted claim may get its volume yet. */
export const PROVISIONING_MS = 30_000;

const VolumeSnapshot = builtin<KubeObject>('snapshot.storage.k8s.io/v1', 'VolumeSnapshot', 'volumesnapshots');
export const VolumeAttributesClass = defineKind({
  group: 'storage.k8s.io',
  version: ['v1', 'v1beta1'],
  kind: 'VolumeAttributesClass',
  plural: 'volumeattributesclasses',
  scope: 'Cluster',
  schema: Type.Object({ driverName: Type.String() }),
});
export type VolumeAttributesClass = ObjectOf<typeof VolumeAttributesClass>;
/** Any other kind is a volume populator's, which we may not read. */
const DATA_SOURCES: readonly Kind[] = [PersistentVolumeClaim, VolumeSnapshot];

/** What {@link missingFor} and {@link isUnprovisioned} read. */
export const unboundAccess: readonly Access[] = [
  ...[StorageClass, VolumeAttributesClass, ...DATA_SOURCES].map((kind) => can(kind, ['get'])),
  can(PersistentVolume, ['get', 'list']),
];

/** What the claim names that does not exist, such as `StorageClass dsik`: its volume, a class or its data source. */
export async function missingFor(
  api: Api,
  claim: Manifest<PersistentVolumeClaim>,
): Promise<string | undefined> {
  for (const [kind, name] of referencesOf(claim)) {
    const namespace = kind.scope === 'Cluster' ? undefined : claim.metadata.namespace;
    const found = await api.get(kind, { namespace, name }).catch((error: unknown) => {
      if (!(error instanceof NotServedError)) throw error;
    });
    if (!found) return `${kind.kind} ${name}`;
  }
  return undefined;
}

function referencesOf(claim: Manifest<PersistentVolumeClaim>): [Kind, string][] {
  const { volumeName, volumeAttributesClassName, dataSource, dataSourceRef } = claim.spec ?? {};
  if (volumeName) return [[PersistentVolume, volumeName]];
  const source = dataSourceRef?.namespace ? undefined : (dataSourceRef ?? dataSource);
  const sourceKind = DATA_SOURCES.find(
    ({ group, kind }) => group === (source?.apiGroup ?? '') && kind === source?.kind,
  );
  const references: [Kind | undefined, string | undefined][] = [
    [StorageClass, classNameOf(claim)],
    [VolumeAttributesClass, volumeAttributesClassName],
    [sourceKind, source?.name],
  ];
  return references.flatMap(([kind, name]) => (kind && name ? [[kind, name]] : []));
}

/**
 * Whether the claim never had a volume and none is being made, so that deleting it loses and leaks nothing.
 * Delete the very version that you pass, since Kubernetes annotates a claim before it has a volume made.
 */
export async function isUnprovisioned(api: Api, claim: PersistentVolumeClaim): Promise<boolean> {
  // A restored claim is pending too, but names the volume that it had.
  if (claim.spec?.volumeName || (await mayBeProvisioning(api, claim))) return false;
  // Kubernetes binds the volume first, and the claim after it.
  return !(await api.list(PersistentVolume)).some((volume) => isReservedFor(volume, claim));
}

/** Whether a deleted claim is past getting a volume, which its reclaim policy would erase with all in its folder. */
export async function getsNoVolume(api: Api, claim: PersistentVolumeClaim): Promise<boolean> {
  const { deletionTimestamp } = claim.metadata;
  if (!deletionTimestamp) return false;
  return Date.now() - Date.parse(deletionTimestamp) >= PROVISIONING_MS || isUnprovisioned(api, claim);
}

async function mayBeProvisioning(api: Api, claim: PersistentVolumeClaim): Promise<boolean> {
  const { annotations = {} } = claim.metadata;
  if (!annotations[PROVISIONER] || (await missingFor(api, claim))) return false;
  // A provisioner that gives up on a node takes the scheduler's choice off the claim.
  const storageClass = await api.get(StorageClass, { name: classNameOf(claim) });
  return storageClass?.volumeBindingMode !== 'WaitForFirstConsumer' || SELECTED_NODE in annotations;
}

function isReservedFor({ spec }: PersistentVolume, { metadata }: PersistentVolumeClaim): boolean {
  const { namespace, name = '', uid } = spec?.claimRef ?? {};
  return uid ? uid === metadata.uid : keyOf({ namespace, name }) === keyOf(metadata);
}
