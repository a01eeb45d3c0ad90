import type { PersistentVolumeClaim, StorageClass } from '@stowage/reconcile';
import { growthOf, resizeRefusalOf } from '../core/grow.ts';
import { isLarger } from '../core/quantity.ts';
import { classNameOf, differences, sizeOf, specOf } from '../core/spec.ts';
import { isWarning, reportOn, type ClaimReport } from './report.ts';
import type { WantedClaim } from './wanted.ts';

/** What is wanted of the claim that Kubernetes cannot do in place, a phrase each. */
export function immutableChanges(
  claim: PersistentVolumeClaim,
  { spec }: WantedClaim,
  storageClass: StorageClass | undefined,
): string[] {
  const changes = differences(spec, specOf(claim)).map(
    ({ field, wanted, actual }) => `${field} from ${actual} to ${wanted}`,
  );
  if (growthOf(claim, sizeOf(spec), storageClass) !== 'fixed') return changes;
  const size = `size from ${String(claim.status?.capacity?.['storage'])} to ${sizeOf(spec)}`;
  return [...changes, `${size} (${whyFixed(classNameOf(claim), storageClass)})`];
}

function whyFixed(name: string, storageClass: StorageClass | undefined): string {
  if (storageClass) return `class ${name} does not allow expansion`;
  return name ? `its StorageClass ${name} does not exist` : 'it has no class that could expand it';
}

/** How far the storage has come with a bound claim on which there is nothing left to write. */
export function progressOf(claim: PersistentVolumeClaim, { name, spec }: WantedClaim): ClaimReport {
  if (claim.status?.phase === 'Lost')
    return reportOn(claim, 'Lost', `Claim ${name} has lost its volume ${String(claim.spec?.volumeName)}`);
  const reports = [modificationOf(claim, spec.volumeAttributesClassName), resizeOf(claim, sizeOf(spec))];
  return (
    reports.find((report) => report && isWarning(report)) ?? reports.find(Boolean) ?? reportOn(claim, 'Bound')
  );
}

function resizeOf(claim: PersistentVolumeClaim, size: string): ClaimReport | undefined {
  const { name } = claim.metadata;
  const {
    capacity: { storage: capacity = '' } = {},
    conditions = [],
    allocatedResources,
  } = claim.status ?? {};
  const request = sizeOf(claim.spec);
  const refusal = resizeRefusalOf(claim);
  if (!isLarger(size, capacity)) {
    const message = `Claim ${name} is large enough, but still asks for ${request}, which the storage refuses. Kubernetes lowers a request only to more than the capacity, so ask for a little more than ${capacity}`;
    return refusal ? reportOn(claim, 'Bound', message) : undefined;
  }
  if (refusal) return reportOn(claim, 'Infeasible', `Claim ${name} cannot grow to ${request}: ${refusal}`);

  // These tell, for example, that the file system grows only once a pod mounts it.
  const notes = conditions.map(({ type, message }) => ` (${message ?? type})`).join('');
  const stuck =
    isLarger(request, size) && !allocatedResources
      ? `. Its request cannot come down to ${size}, since its status records no failed expansion. That takes Kubernetes 1.34, or the feature gate RecoverVolumeExpansionFailure`
      : '';
  return reportOn(claim, 'Growing', `Claim ${name} is growing to ${request}${notes}${stuck}`);
}

function modificationOf(claim: PersistentVolumeClaim, wanted: string | undefined): ClaimReport | undefined {
  // A server without the feature drops the field.
  if (!wanted || wanted !== claim.spec?.volumeAttributesClassName) return undefined;
  if (wanted === claim.status?.currentVolumeAttributesClassName) return undefined;
  const [subject, change] = [`Claim ${claim.metadata.name}`, `change to VolumeAttributesClass ${wanted}`];
  const stage = modifyStageOf(claim);
  const error = claim.status?.conditions?.find(({ type }) => type === 'ModifyVolumeError')?.message;
  if (stage === 'Infeasible')
    return reportOn(claim, 'Infeasible', `${subject} cannot ${change}: ${error ?? 'the driver refuses'}`);
  const note = stage === 'Pending' ? ', which does not exist' : error ? ` (${error})` : '';
  return reportOn(claim, 'Modifying', `${subject} waits to ${change}${note}`);
}

/** How the change to the claim's present class of attributes stands. The status may still be of an earlier one. */
export function modifyStageOf({ spec, status }: PersistentVolumeClaim): string | undefined {
  const { status: stage, targetVolumeAttributesClassName: target } = status?.modifyVolumeStatus ?? {};
  return target === spec?.volumeAttributesClassName ? stage : undefined;
}
