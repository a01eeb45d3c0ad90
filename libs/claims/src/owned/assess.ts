import type { PersistentVolumeClaim, StorageClass } from '@stowage/reconcile';
import { growthOf } from '../grow.ts';
import { reportOn, type ClaimReport } from './report.ts';
import { classNameOf, differences, sizeOf, specOf } from '../spec.ts';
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
  const why = storageClass
    ? `class ${storageClass.metadata.name} does not allow expansion`
    : 'it has no class that could expand it';
  return [...changes, `size from ${String(claim.status?.capacity?.['storage'])} to ${sizeOf(spec)} (${why})`];
}

/** How far Kubernetes has come with a claim on which there is nothing left to write. */
export function progressOf(
  claim: PersistentVolumeClaim,
  { name, spec }: WantedClaim,
  storageClass: StorageClass | undefined,
): ClaimReport {
  const size = sizeOf(spec);
  const growth = growthOf(claim, size, storageClass);
  if (claim.status?.phase === 'Lost')
    return reportOn(claim, 'Lost', `Claim ${name} has lost its volume ${String(claim.spec?.volumeName)}`);
  if (claim.status?.phase !== 'Bound') {
    const then = growth === 'unbound' ? `; only then can it grow to ${size}` : '';
    // Nothing here follows the binder's steps, each of which would cost a write of the owner's status.
    const awaited = spec.volumeName ? `volume ${spec.volumeName}` : awaitedBy(claim, storageClass);
    return { name, state: 'Pending', message: `Claim ${name} waits for ${awaited}${then}` };
  }
  if (growth === 'enough') return reportOn(claim, 'Bound');
  // These tell, for example, that the file system grows only once a pod mounts it.
  const notes = (claim.status.conditions ?? []).map(({ type, message }) => ` (${message ?? type})`).join('');
  return reportOn(claim, 'Growing', `Claim ${name} is growing to ${size}${notes}`);
}

function awaitedBy(claim: PersistentVolumeClaim, storageClass: StorageClass | undefined): string {
  if (storageClass?.volumeBindingMode === 'WaitForFirstConsumer') return 'its first pod';
  if (storageClass) return 'a volume';
  const name = classNameOf(claim);
  return name
    ? `a volume, and there is no StorageClass ${name} to make one`
    : 'a volume, and has no class to make one';
}
