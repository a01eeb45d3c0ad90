import { classNameOf, isHome, isLive, RETAINED_BY, type Journal } from '@stowage/claims';
import { keyOf, PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import type { Result, ClaimRun } from './run.ts';

/**
 * Says how the move has ended, or gives that as `failure` unless it is as asked. It goes by the claim, since another
 * party may have taken the last steps.
 */
export async function conclude(
  { api, claim, flags, print }: ClaimRun,
  old: string,
  journal: Journal,
): Promise<Result> {
  const [now, oldVolume, newVolume] = await Promise.all([
    api.get(PersistentVolumeClaim, claim),
    api.get(PersistentVolume, { name: old }),
    api.get(PersistentVolume, { name: journal.target.volume?.name ?? '' }),
  ]);
  const home = oldVolume && isHome(oldVolume) ? oldVolume : newVolume;
  const volume = journal.home ? home?.metadata.name : now?.spec?.volumeName;
  const reason = journal.phase === 'Returning' ? journal.reason : undefined;
  const facts = { live: isLive(journal), oldVolume: old, volume, reason };
  const name = journal.home ? 'The home' : `Claim ${keyOf(claim)}`;
  const kept = oldVolume
    ? `Its old volume ${old} is retained`
    : `Someone has deleted its old volume ${old}, whose storage is left as it was`;
  if (newVolume?.metadata.labels?.[RETAINED_BY] && newVolume.spec?.persistentVolumeReclaimPolicy === 'Retain')
    print(
      `The new volume ${newVolume.metadata.name} is retained, since deleting it could erase files that this move did not write.`,
    );

  if (volume === old) {
    const back = `${name} is back on its old volume ${old}`;
    if (!flags.abort)
      return { outcome: 'Returned', ...facts, failure: reason ? `${back}, since ${reason}` : back };
    print(`${back}.`);
    return { outcome: 'Returned', ...facts };
  }
  if (volume === undefined || reason)
    return {
      outcome: 'Gone',
      ...facts,
      failure: `${name} ${now ? 'was deleted, and another has its name' : 'is gone'}. ${kept}`,
    };
  const moved = `${name} is now on volume ${volume}. ${kept}`;
  if (flags.abort)
    return {
      outcome: 'Moved',
      ...facts,
      failure: `The move was committed before it could be aborted. ${moved}`,
    };
  print(`${moved}.`);
  if (now && !journal.home && classNameOf(now) !== journal.target.spec.storageClassName)
    print(
      `Another party created the claim first. It has the moved data, but names the class "${classNameOf(now)}".`,
    );
  return { outcome: 'Moved', ...facts };
}
