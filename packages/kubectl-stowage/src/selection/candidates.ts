import { claimOf, COPYING, journalOn, MIGRATING, type Move, type Reader } from '@stowage/claims';
import { controllerOf, keyOf, PersistentVolume, PersistentVolumeClaim, Pod } from '@stowage/reconcile';

/** A claim that a command may be about. In mid-move it is as it was when that began, since it may be gone. */
export interface Candidate {
  claim: PersistentVolumeClaim;
  volume?: PersistentVolume;
  unfinished?: Move;
}

/** Neither a move's temporary claims, nor those that end with their pod. */
export async function lastingClaimsIn(
  reader: Reader,
  namespace: string | undefined,
): Promise<PersistentVolumeClaim[]> {
  return (await reader.list(PersistentVolumeClaim, { namespace })).filter(
    (claim) => !claim.metadata.labels?.[COPYING] && controllerOf(claim)?.kind !== Pod.kind,
  );
}

export async function candidatesIn(reader: Reader, namespace: string | undefined): Promise<Candidate[]> {
  const [claims, volumes] = await Promise.all([
    lastingClaimsIn(reader, namespace),
    reader.list(PersistentVolume),
  ]);
  const byName = new Map(volumes.map((volume) => [volume.metadata.name, volume]));
  const candidates = new Map<string, Candidate>(
    claims.map((claim) => [
      keyOf(claim.metadata),
      { claim, volume: byName.get(claim.spec?.volumeName ?? '') },
    ]),
  );
  for (const volume of volumes) {
    const journal = volume.metadata.labels?.[MIGRATING] === undefined ? undefined : journalOn(volume);
    if (journal && journal.claim.namespace === (namespace ?? journal.claim.namespace))
      candidates.set(keyOf(journal.claim), {
        claim: claimOf(journal),
        volume,
        unfinished: { volume, journal },
      });
  }
  return [...candidates.values()];
}
