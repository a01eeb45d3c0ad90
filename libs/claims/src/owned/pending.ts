import { PersistentVolumeClaim, StorageClass } from '@stowage/reconcile';
import { podsUsing } from '../core/in-use.ts';
import { isLarger } from '../core/quantity.ts';
import { classNameOf, isOutdated, sizeOf } from '../core/spec.ts';
import { isUnprovisioned, missingFor } from '../core/unbound.ts';
import { announce, confirmOwner, type OwnerContext } from './owner-context.ts';
import { reportOn, type ClaimReport } from './report.ts';
import type { WantedClaim } from './wanted.ts';

/** Deletes a claim that never had a volume and whose entry has changed, under any policy. */
export async function followCorrection(
  scope: OwnerContext,
  claim: PersistentVolumeClaim,
  wanted: WantedClaim,
): Promise<ClaimReport | undefined> {
  if (!isOutdated(claim, wanted.spec) || !(await isUnprovisioned(scope.api, claim))) return undefined;
  const { name, field } = wanted;
  const pods = await podsUsing(scope, claim, ({ nodeName }) => nodeName !== undefined);
  if (pods) return reportOn(claim, 'InUse', `Claim ${name} is re-created once these are gone: ${pods}`);
  await confirmOwner(scope);
  await scope.api.delete(PersistentVolumeClaim, claim);
  announce(scope, 'Replacing', `Deleted claim ${name}, which never had a volume, to follow ${field}`);
  return replacing(claim);
}

export function replacing(claim: PersistentVolumeClaim): ClaimReport {
  return reportOn(claim, 'Replacing', `Claim ${claim.metadata.name} is re-created once the old one is gone`);
}

/** Nothing here follows the binder's steps, each of which would cost a write of the owner's status. */
export async function reportPending(
  scope: OwnerContext,
  claim: PersistentVolumeClaim,
  wanted: WantedClaim,
): Promise<ClaimReport> {
  const { name, field, spec } = wanted;
  const missing = await missingFor(scope.api, claim);
  const cause = missing ? `a volume, and there is no ${missing}` : awaitedBy(scope, claim, wanted);
  const growth = isLarger(sizeOf(spec), sizeOf(claim.spec))
    ? `; only then can it grow to ${sizeOf(spec)}`
    : '';
  const remedy = isOutdated(claim, wanted.spec)
    ? `. It does not follow the change of ${field}, since a volume may be on its way. If its Events show that none is, delete it`
    : '';
  return { name, state: 'Pending', message: `Claim ${name} waits for ${cause}${growth}${remedy}` };
}

function awaitedBy({ cache }: OwnerContext, claim: PersistentVolumeClaim, { spec }: WantedClaim): string {
  if (spec.volumeName) return `volume ${claim.spec?.volumeName ?? spec.volumeName}`;
  const name = classNameOf(claim);
  if (!name) return 'a volume, and has no class to make one';
  return cache.get(StorageClass, { name })?.volumeBindingMode === 'WaitForFirstConsumer'
    ? 'its first pod'
    : 'a volume';
}
