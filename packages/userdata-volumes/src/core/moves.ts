// A move gives the record to the new volume first, and takes it off the old one in the write that ends its journal.
import { endedMoveOn, journalOn, MIGRATING } from '@stowage/claims';
import { PersistentVolume } from '@stowage/reconcile';
import { homeKeyOf } from './keys.ts';
import type { Reader } from './reader.ts';

export function isMoving({ metadata }: PersistentVolume): boolean {
  return metadata.labels?.[MIGRATING] !== undefined;
}

/** The name of the volume that this one is being copied to. */
export function copyOf(volume: PersistentVolume): string | undefined {
  return isMoving(volume) ? journalOn(volume)?.target.volume?.name : undefined;
}

/** The key of the user whose home this volume was until a move, unless it has become a home again. */
export function formerOwnerOf(volume: PersistentVolume): string | undefined {
  const annotations = homeKeyOf(volume) === undefined ? endedMoveOn(volume)?.journal.home : undefined;
  return annotations && homeKeyOf({ metadata: { ...volume.metadata, annotations } });
}

/** The name of the volume to which this user's home has gone from this one. */
export function successorOf(volume: PersistentVolume, key: string): string | undefined {
  return formerOwnerOf(volume) === key ? endedMoveOn(volume)?.journal.newVolume : undefined;
}

/** Reads each successor after the volume that names it, so that no move can make the home seem lost. */
export async function withSuccessors(
  volumes: PersistentVolume[],
  key: string,
  reader: Reader,
): Promise<PersistentVolume[]> {
  const byName = new Map(volumes.map((volume) => [volume.metadata.name, volume]));
  const names = new Set(volumes.flatMap((volume) => successorOf(volume, key) ?? []));
  for (const name of names) {
    const volume = await reader.get(PersistentVolume, { name });
    if (!volume) continue;
    byName.set(name, volume);
    names.add(successorOf(volume, key) ?? name);
  }
  return [...byName.values()];
}
