import type { PersistentVolume, StorageClass } from '@stowage/reconcile';
import type { ClaimSpec } from '../../core/spec.ts';
import type { VolumeAttributesClass } from '../../core/unbound.ts';

const NO_PROVISIONER = 'kubernetes.io/no-provisioner';
/** OpenEBS's drivers mount a volume for a second pod only if its class says `shared`. */
const MOUNT_ONCE = ['zfs.csi.openebs.io', 'local.csi.openebs.io'];

/** Provisioners ignore a claim that has a selector. */
export function provisions(
  storageClass: StorageClass | undefined,
  { selector }: ClaimSpec,
): storageClass is StorageClass {
  return storageClass !== undefined && storageClass.provisioner !== NO_PROVISIONER && !selector;
}

export function bindsLate(storageClass: StorageClass | undefined): boolean {
  return storageClass?.volumeBindingMode === 'WaitForFirstConsumer';
}

/** Why no pod can mount the volume beside the workload's, where that is known beforehand. */
export function whyNoSecondMount(
  { accessModes }: ClaimSpec,
  { spec }: PersistentVolume,
  itsClass: StorageClass | undefined,
): string | undefined {
  if (accessModes?.includes('ReadWriteOncePod')) return 'the claim is ReadWriteOncePod';
  const driver = spec?.csi?.driver ?? '';
  return MOUNT_ONCE.includes(driver) && itsClass?.parameters?.['shared'] !== 'yes'
    ? `${driver} mounts a volume for one pod only`
    : undefined;
}

export function attributesProblem(
  { volumeAttributesClassName: name }: ClaimSpec,
  storageClass: StorageClass | undefined,
  attributesClass: VolumeAttributesClass | undefined,
): string | undefined {
  if (!name) return undefined;
  if (!attributesClass) return `there is no VolumeAttributesClass ${name}`;
  const { driverName } = attributesClass;
  return storageClass && ![driverName, NO_PROVISIONER].includes(storageClass.provisioner)
    ? `its VolumeAttributesClass ${name} is for the driver ${driverName}, and class ${storageClass.metadata.name} has ${storageClass.provisioner}`
    : undefined;
}

/** The real claim keeps its name until the copy is verified. A folder can do with another name, but a secret cannot. */
export function secretProblem(storageClass: StorageClass | undefined): string | undefined {
  const [secret] =
    Object.entries(storageClass?.parameters ?? {}).find(
      ([key, value]) => /secret/i.test(key) && value.includes('${pvc.name}'),
    ) ?? [];
  return (
    secret &&
    `the new class finds its ${secret} by the claim's name, and the new volume is made under another`
  );
}
