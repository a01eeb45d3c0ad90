import type { StorageClass } from '@stowage/reconcile';
import type { ClaimSpec } from '../../core/spec.ts';
import type { VolumeAttributesClass } from '../../core/unbound.ts';

export const NO_PROVISIONER = 'kubernetes.io/no-provisioner';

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
