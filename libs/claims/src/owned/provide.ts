import {
  claimantOf,
  controllerOf,
  isTerminating,
  ownerMarks,
  PersistentVolumeClaim,
  StorageClass,
} from '@stowage/reconcile';
import { growClaim, growthOf } from '../core/grow.ts';
import { CHECK_VOLUME } from '../core/keys.ts';
import { isLarger } from '../core/quantity.ts';
import { classNameOf, isOutdated, sizeOf } from '../core/spec.ts';
import { missingFor } from '../core/unbound.ts';
import { immutableChanges, modifyStageOf, progressOf } from './assess.ts';
import { isOursIfNamed, manifestFor, ownership, wantedMetadata, type ClaimOwner } from './metadata.ts';
import { failureReset, migrate } from './migrate.ts';
import { announce, cachedClaim, mark, type OwnerContext } from './owner-context.ts';
import { followCorrection, replacing, reportPending } from './pending.ts';
import type { ClaimPolicy } from './policy.ts';
import { awaitDeletion, deleteForRecreate } from './recreate.ts';
import { reportOn, type ClaimReport } from './report.ts';
import { reserveRetained, retainedFrom, whyNotRetain } from './retained.ts';
import type { WantedClaim } from './wanted.ts';

/** Brings one wanted claim into line, as far as it can go without waiting. */
export async function provide(
  scope: OwnerContext,
  wanted: WantedClaim,
  { onImmutableChange }: ClaimPolicy,
): Promise<ClaimReport> {
  const found = cachedClaim(scope, wanted.name) ?? (await create(scope, wanted));
  if (!isOursIfNamed(found, scope.owner)) return notOurs(found, scope.owner);

  const storageClass = scope.cache.get(StorageClass, { name: classNameOf(found) });
  const changes = immutableChanges(found, wanted, storageClass);
  const recreates = changes.length > 0 && onImmutableChange === 'Recreate';
  if (isTerminating(found)) {
    const keeps = recreates && !whyNotRetain(scope.cache, found, scope.maxRetainedVolumes);
    return keeps ? awaitDeletion(scope, found) : terminating(found);
  }

  // On its own, so that a label which the server refuses cannot leave the claim to the garbage collector.
  const ours = await mark(scope, found, ownership(found, scope.owner, 'wanted'));
  const forgiven = await mark(scope, ours, failureReset(ours, wanted));
  const claim = await mark(scope, forgiven, wantedMetadata(forgiven, wanted, scope.owner));
  if (isPending(claim)) {
    const corrected = await followCorrection(scope, claim, wanted);
    if (corrected) return corrected;
    // A restored claim is pending until its volume is back, which only then can be retained.
    if (!recreates || !isOutdated(claim, wanted.spec)) return reportPending(scope, claim, wanted);
  }
  if (recreates) return deleteForRecreate(scope, claim, wanted);
  if (changes.length > 0 && onImmutableChange === 'Migrate') return migrate(scope, claim, wanted);
  if (changes.length > 0) return immutable(scope, claim, wanted, changes);
  const resized = await resize(scope, claim, wanted, storageClass);
  return progressOf(await modify(scope, resized, wanted), wanted);
}

function isPending({ status }: PersistentVolumeClaim): boolean {
  return status?.phase !== 'Bound' && status?.phase !== 'Lost';
}

async function create(scope: OwnerContext, wanted: WantedClaim): Promise<PersistentVolumeClaim> {
  const { metadata, spec } = manifestFor(wanted, scope.owner);
  const finalizers = retainedFrom(scope.cache, metadata).length > 0 ? [CHECK_VOLUME] : undefined;
  const claim = await scope.api.create(PersistentVolumeClaim, {
    metadata: { ...metadata, finalizers },
    spec,
  });
  const { volumeName, selector, dataSource, dataSourceRef } = claim.spec ?? {};
  const content =
    (volumeName ?? selector ?? dataSource ?? dataSourceRef ?? finalizers) ? '' : ', which starts empty';
  // The UID makes this a new Event when a claim of the same name is created again.
  announce(scope, 'Created', `Created claim ${wanted.name} (UID ${claim.metadata.uid})${content}`);
  await reserveRetained(scope, metadata);
  return claim;
}

async function resize(
  scope: OwnerContext,
  claim: PersistentVolumeClaim,
  { name, spec }: WantedClaim,
  storageClass: StorageClass | undefined,
): Promise<PersistentVolumeClaim> {
  const [before, size] = [sizeOf(claim.spec), sizeOf(spec)];
  if (growthOf(claim, size, storageClass) !== 'growable') return claim;
  const resized = await growClaim(scope.api, claim, size);
  const verb = isLarger(size, before) ? 'Raised' : 'Lowered';
  announce(scope, 'Resized', `${verb} the request of claim ${name} from ${before} to ${size}`);
  return resized;
}

/** An entry without a class of attributes leaves the claim's alone, unless the driver refuses that one. */
async function modify(
  { api }: OwnerContext,
  claim: PersistentVolumeClaim,
  { spec }: WantedClaim,
): Promise<PersistentVolumeClaim> {
  const { phase, currentVolumeAttributesClassName: current = null } = claim.status ?? {};
  const wanted = spec.volumeAttributesClassName;
  if (phase !== 'Bound' || !(wanted || modifyStageOf(claim) === 'Infeasible')) return claim;
  return api.patch(PersistentVolumeClaim, claim, { spec: { volumeAttributesClassName: wanted || current } });
}

function notOurs(claim: PersistentVolumeClaim, { kind, object }: ClaimOwner): ClaimReport {
  const { name } = claim.metadata;
  const claimant = claimantOf(claim);
  const whose = claimant ? `belongs to ${claimant}` : 'was made by someone else';
  const marks = Object.entries(ownerMarks(kind, object.metadata).annotations).map((pair) => pair.join('='));
  const remedy = controllerOf(claim) ? '' : `. To hand it over, annotate it with ${marks.join(' ')}`;
  return { name, state: 'NotOurs', message: `Claim ${name} ${whose}, and is left alone${remedy}` };
}

function terminating(claim: PersistentVolumeClaim): ClaimReport {
  const volume = claim.spec?.volumeName;
  if (!volume) return replacing(claim);
  const message =
    `Claim ${claim.metadata.name} is being deleted, and a new, empty one will take its place. ` +
    `Its data is still on volume ${volume}: to keep it, set that volume's reclaim policy to Retain now`;
  return reportOn(claim, 'Terminating', message);
}

async function immutable(
  { api, owner }: OwnerContext,
  claim: PersistentVolumeClaim,
  wanted: WantedClaim,
  changes: string[],
): Promise<ClaimReport> {
  const { name, field } = wanted;
  const missing = await missingFor(api, manifestFor(wanted, owner));
  const remedy = missing
    ? `There is no ${missing}, which ${field} names`
    : `Change ${field} back, or choose the policy Migrate to move the data, or Recreate for a new, empty claim. Both retain the old volume`;
  const message = `Claim ${name} is left as it is, since it cannot change in place: ${changes.join(', ')}. ${remedy}`;
  return reportOn(claim, 'ImmutableChange', message);
}
