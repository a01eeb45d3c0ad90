// What moves have left behind of a home. A move's journal has the name that its user had then.
import { endedMoveOn, groupBy } from '@stowage/claims';
import { PersistentVolume, type Cache } from '@stowage/reconcile';
import { homeKeyOf } from '../core/keys.ts';
import { formerOwnerOf } from '../core/moves.ts';

/** A purge of thousands asks the same snapshot each time. */
const known = new WeakMap<Cache, Map<string, PersistentVolume[]>>();

/** A line for each old volume that has this user's files. */
export function olderCopiesOf(key: string, cache: Cache): string[] {
  const byOwner =
    known.get(cache) ??
    groupBy(cache.list(PersistentVolume).filter(formerOwnerOf), (volume) => [ownerOf(volume, cache) ?? '']);
  known.set(cache, byOwner);
  return (byOwner.get(key) ?? []).map(
    ({ metadata: { name } }) =>
      `Volume ${name} has their files from before a move, until "kubectl stowage cleanup ${name} --force"`,
  );
}

/** The user of the last volume to which the moves can be followed. */
export function ownerOf(volume: PersistentVolume, cache: Cache): string | undefined {
  const chain = new Set([volume]);
  let owner: string | undefined;
  for (const each of chain) {
    owner = homeKeyOf(each) ?? formerOwnerOf(each) ?? owner;
    const name = formerOwnerOf(each) && endedMoveOn(each)?.journal.newVolume;
    chain.add(cache.get(PersistentVolume, { name: name ?? '' }) ?? each);
  }
  return owner;
}
