import { ConflictError, PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { RETAINED_BY } from '../core/keys.ts';
import { missingFor } from '../core/unbound.ts';
import { pointsAt, retainVolume } from '../core/volumes.ts';
import { liveMove } from '../migrate/journal.ts';
import { madeFrom, manifestFor } from './metadata.ts';
import { announce, podsBeforeReplacing, type OwnerContext } from './owner-context.ts';
import { replacing } from './pending.ts';
import { reportOn, type ClaimReport } from './report.ts';
import { whyNotRetain } from './retained.ts';
import type { WantedClaim } from './wanted.ts';

/** Deletes a claim to make room for its successor, and keeps its volume. Every check comes before the first write. */
export async function deleteForRecreate(
  scope: OwnerContext,
  claim: PersistentVolumeClaim,
  wanted: WantedClaim,
): Promise<ClaimReport> {
  const { name, field } = wanted;
  const obstacle =
    (await whyNotRecreate(scope, claim, wanted)) ??
    whyNotRetain(scope.cache, claim, scope.maxRetainedVolumes);
  if (obstacle) {
    const message = `Claim ${name} differs from ${field}, but is not re-created: ${obstacle}`;
    return reportOn(claim, 'ImmutableChange', message);
  }
  await checkSuccessor(scope, wanted);
  const pods = await podsBeforeReplacing(scope, claim, wanted);
  if (pods) return reportOn(claim, 'InUse', `Claim ${name} is re-created once these are gone: ${pods}`);
  // A move ends by restoring a reclaim policy, which would undo `keepVolume`.
  if (await liveMove(scope.api, claim.metadata)) throw new ConflictError(`Claim ${name} is being moved`);

  const volume = await keepVolume(scope, claim);
  await scope.api.delete(PersistentVolumeClaim, claim);
  const data = volume ? `. Its data stays on volume ${volume.metadata.name}` : '';
  announce(scope, 'Replacing', `Deleted claim ${name} to re-create it${data}`);
  return replacing(claim);
}

/** For a claim that is already going. An impatient user may have deleted it before we had kept its volume. */
export async function awaitDeletion(scope: OwnerContext, claim: PersistentVolumeClaim): Promise<ClaimReport> {
  await keepVolume(scope, claim);
  return replacing(claim);
}

async function keepVolume(
  { api }: OwnerContext,
  claim: PersistentVolumeClaim,
): Promise<PersistentVolume | undefined> {
  const volume = await api.get(PersistentVolume, { name: claim.spec?.volumeName ?? '' });
  if (!volume || !pointsAt(volume, claim)) return undefined;
  return retainVolume(api, volume, { labels: { [RETAINED_BY]: 'Recreate' } });
}

/** Why a new claim would be no better. */
async function whyNotRecreate(
  { api, owner }: OwnerContext,
  claim: PersistentVolumeClaim,
  wanted: WantedClaim,
): Promise<string | undefined> {
  const { volumeName } = wanted.spec;
  if (madeFrom(claim, wanted))
    return 'it was made from this very spec, so the cluster would make the same of a new one';
  if (volumeName && volumeName === claim.spec?.volumeName)
    return `a new claim could not bind volume ${volumeName}, which stays reserved for this one`;
  const missing = await missingFor(api, manifestFor(wanted, owner));
  return missing && `there is no ${missing}`;
}

async function checkSuccessor({ api, owner }: OwnerContext, wanted: WantedClaim): Promise<void> {
  try {
    await api.dryRun.create(PersistentVolumeClaim, manifestFor(wanted, owner));
  } catch (error) {
    // The server validates and admits a claim before it looks whether the name is free.
    if (!(error instanceof ConflictError)) throw error;
  }
}
