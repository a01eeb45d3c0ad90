import {
  hasFinalizer,
  PersistentVolume,
  PersistentVolumeClaim,
  removeFinalizer,
  type Context,
} from '@stowage/reconcile';
import { CHECK_VOLUME } from '../core/keys.ts';
import { sharesStorage } from '../core/storage.ts';
import { getsNoVolume } from '../core/unbound.ts';
import { retainVolume } from '../core/volumes.ts';
import { cachedMove } from '../migrate/journal.ts';
import { reportOn, type ClaimReport } from './report.ts';
import { retainedFrom } from './retained.ts';

/**
 * A class that names folders after claims gives a new claim the folder of its retained predecessor, which `Delete`
 * would erase. Retains such a volume too, and resolves to the predecessor as `twin`.
 */
export async function protectRetained(
  { api, cache }: Pick<Context, 'api' | 'cache'>,
  claim: PersistentVolumeClaim,
): Promise<{ claim: PersistentVolumeClaim; twin?: PersistentVolume }> {
  const { volumeName: name = '' } = claim.spec ?? {};
  const retained = retainedFrom(cache, claim.metadata).filter(({ metadata }) => metadata.name !== name);
  const isHeld = hasFinalizer(claim, CHECK_VOLUME);
  if (retained.length === 0 && !isHeld) return { claim };

  const volume = await api.get(PersistentVolume, { name });
  const twin = volume && retained.find((other) => sharesStorage(volume, other));
  // A move sets its volumes' policies itself, and would undo this.
  if (twin && !cachedMove(cache, claim.metadata)) await retainVolume(api, volume);
  if (isHeld && (volume || (await getsNoVolume(api, claim))))
    claim = await removeFinalizer(api, PersistentVolumeClaim, claim, CHECK_VOLUME);
  return { claim, twin };
}

export function reportShared(claim: PersistentVolumeClaim, twin: PersistentVolume): ClaimReport {
  const message =
    `Claim ${claim.metadata.name} has the files of the retained volume ${twin.metadata.name}, since its own volume is the same folder. ` +
    'Both have the policy Retain, as Delete on either would erase both. ' +
    `Choose another name or class, or accept the files: kubectl delete pv ${twin.metadata.name} erases nothing`;
  return reportOn(claim, 'SharedStorage', message);
}
