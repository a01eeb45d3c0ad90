import {
  indexBy,
  PersistentVolume,
  timestamp,
  VolumeAttachment,
  type Cache,
  type PersistentVolumeClaim,
} from '@stowage/reconcile';

/** The `provisioner` of a StorageClass whose volumes {@link startProvisioner} should make. */
export const LOCAL_PROVISIONER = 'stowage.dev/local';

export const DELETION_FINALIZER = 'external-provisioner.volume.kubernetes.io/finalizer';
export const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';
/** On a volume whose disk is not named after it. */
export const FOLDER = 'local.stowage.dev/folder';

export const attachmentsByVolume = indexBy(VolumeAttachment, ({ spec }) => spec.source.persistentVolumeName);

export type ClaimStatus = NonNullable<PersistentVolumeClaim['status']>;
type ClaimCondition = NonNullable<ClaimStatus['conditions']>[number];

export function isOurs(volume: PersistentVolume): boolean {
  return volume.metadata.annotations?.[PROVISIONED_BY] === LOCAL_PROVISIONER;
}

export function diskOf({ metadata }: PersistentVolume): string {
  return metadata.annotations?.[FOLDER] ?? metadata.name;
}

export function requestOf(claim: PersistentVolumeClaim): string {
  return claim.spec?.resources?.requests?.['storage'] ?? '';
}

/** The claim's volume, if it is ours and they are bound to each other. */
export function boundVolume(cache: Cache, claim: PersistentVolumeClaim): PersistentVolume | undefined {
  if (claim.status?.phase !== 'Bound') return undefined;
  const volume = cache.get(PersistentVolume, { name: claim.spec?.volumeName ?? '' });
  return volume && isOurs(volume) && volume.spec?.claimRef?.uid === claim.metadata.uid ? volume : undefined;
}

/** The claim's conditions, with those of the given types replaced. One that stays keeps its time. */
export function replaceConditions(
  claim: PersistentVolumeClaim,
  types: readonly string[],
  wanted: Pick<ClaimCondition, 'type' | 'reason' | 'message'>[],
): ClaimStatus['conditions'] {
  const before = claim.status?.conditions ?? [];
  const conditions = [
    ...before.filter(({ type }) => !types.includes(type)),
    ...wanted.map((condition) => ({
      status: 'True',
      lastTransitionTime: timestamp(),
      ...before.find(({ type }) => type === condition.type),
      ...condition,
    })),
  ];
  return conditions.length > 0 ? conditions : undefined;
}
