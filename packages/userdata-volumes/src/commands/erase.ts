// A purge, at once or later, of one home.
import { eraseVolume, isToBeReclaimed } from '@stowage/claims';
import { PersistentVolume } from '@stowage/reconcile';
import { erasureProblem, isClosed, purgeAfterOf } from '../core/closing.ts';
import { knownVolumeName } from '../core/facts.ts';
import { recordedVolumes, type Home } from '../core/home.ts';
import { givenNow, homeKeyOf, NO_PURGE, NO_RECORD, ownerAt, PURGE_AFTER, PURGE_UID } from '../core/keys.ts';
import { isMoving } from '../core/moves.ts';
import { servableVolume, settle, type Change, type Patience } from './change.ts';
import { checkUnheld, forget, vacate } from './leaving.ts';
import { olderCopiesOf } from './older-copies.ts';
import { describe, homeAt, notOnRecord, type Sight } from './survey.ts';

export async function planErasure(home: Home, sight: Sight, patience: Patience): Promise<Change> {
  const name = await volumeToPurge(home, sight);
  const volume = home.volumes.find(({ metadata }) => metadata.name === name);
  const subject = subjectOf(home, name);
  return {
    volume,
    action: volume ? `Delete ${subject}, and all its files` : `Forget the lost ${subject}`,
    async perform() {
      await settle(patience, () => advance(home, name, sight));
      return [`${volume ? 'Deleted' : 'Forgot'} ${subject}`, ...olderCopiesOf(home.key, sight.reader.cache)];
    },
  };
}

/** One write. The controller takes the home's claim away, and erases it when the time has come. */
export async function planClosure(home: Home, sight: Sight, time: string): Promise<Change | string> {
  // So that a daily run does not put it off for ever.
  const planned = home.volume && purgeAfterOf(home.volume);
  if (planned) return `The home is closed already, and is erased after ${planned}`;
  const name = await volumeToPurge(home, sight);
  const volume = home.volume && isClosed(home.volume) ? home.volume : servableVolume(home);
  const subject = subjectOf(home, name);
  return {
    volume,
    action: `Close ${subject}, and delete all its files after ${time}`,
    async perform() {
      const annotations = { [PURGE_AFTER]: time, [PURGE_UID]: volume.metadata.uid };
      await sight.api.patch(PersistentVolume, volume, { metadata: { annotations } });
      return [
        `Closed ${subject} until ${time}, when it is deleted`,
        ...olderCopiesOf(home.key, sight.reader.cache),
      ];
    },
  };
}

export function planOpening(home: Home, { api }: Sight): Change | string {
  const volume = recordedVolumes(home).find(isClosed);
  if (!volume) return `Volume ${servableVolume(home).metadata.name} is not closed`;
  const subject = subjectOf(home, volume.metadata.name);
  return {
    volume,
    action: `Open ${subject} again`,
    async perform() {
      await api.patch(PersistentVolume, volume, {
        metadata: { annotations: { ...NO_PURGE, ...givenNow() } },
      });
      return [`Opened ${subject}`];
    },
  };
}

function subjectOf({ key }: Home, name: string): string {
  return `volume ${name} of ${describe(ownerAt(key))}`;
}

/** Throws unless the home is free to go. */
async function volumeToPurge(home: Home, { lister, volumes }: Sight): Promise<string> {
  const owner = ownerAt(home.key);
  const name = home.volume?.metadata.name ?? knownVolumeName(home);
  if (recordedVolumes(home).length > 1 || (home.volume && isMoving(home.volume)))
    throw new Error(home.obstacle?.message);
  if (name === undefined) throw notOnRecord(owner);
  const volume = home.volumes.find(({ metadata }) => metadata.name === name);
  if (volume && volume !== home.volume && !isBeingReclaimed(volume))
    throw new Error(
      `Volume ${name} is no longer recorded as the home of ${describe(owner)}, so it is left alone. ` +
        'If it was renamed or released, run that command to finish',
    );
  await checkUnheld(home, volume, lister);
  const problem = home.volume && erasureProblem(home.volume, volumes);
  if (problem) throw new Error(problem);
  return name;
}

/** Takes the next step, and resolves to what must happen before another. */
async function advance(confirmed: Home, name: string, sight: Sight): Promise<string | undefined> {
  const { reader, api } = sight;
  const home = await homeAt(confirmed.key, reader);
  const volume = await api.get(PersistentVolume, { name });
  if (!volume) return forget(home.key, name, sight);
  if (isBeingReclaimed(volume)) {
    const cause = volume.status?.message ? ` (${volume.status.message})` : '';
    return `The storage has not deleted volume ${name}${cause}. If it never will, erase the disk and delete the volume`;
  }
  const awaited = await vacate(confirmed, home, volume, api);
  if (awaited) return awaited;
  // While the record stands, the controller would retain it again.
  await eraseVolume(api, volume, NO_RECORD);
  return `The storage has not deleted volume ${name} yet`;
}

/** Whether it is nobody's, and its storage has been told to delete it. */
function isBeingReclaimed(volume: PersistentVolume): boolean {
  return isToBeReclaimed(volume) && homeKeyOf(volume) === undefined;
}
