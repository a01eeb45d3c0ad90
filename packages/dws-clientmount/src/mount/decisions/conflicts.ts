import { isDeepStrictEqual } from 'node:util';
import { isSameLustre } from '../spec/lustre.ts';
import { overlap } from '../spec/paths.ts';
import { fullName, isSameVolume } from '../spec/volumes.ts';
import type { Owner } from '../spec/wanted.ts';
import { volumeOf, type Held } from './record.ts';

/** A recorded mount, and the name of its object. */
export interface Holding {
  name: string;
  held: Held;
}

/** A path has one object, and so has all that lies below it. */
export function pathConflict(name: string, path: string, all: readonly Holding[]): string | undefined {
  const rival = all.find((other) => other.name !== name && overlap(other.held.path, path));
  return rival && `ClientMount ${rival.name} holds ${rival.held.path}`;
}

/** A file system can be mounted in many places. A raw device has one owner, and bypasses any file system on it. */
export function volumeConflict(held: Held, all: readonly Holding[]): string | undefined {
  const volume = volumeOf(held);
  const rival = sharersOf(held, all).find((other) => held.type === 'none' || other.held.type !== held.type);
  return volume && rival && `ClientMount ${rival.name} holds ${fullName(volume)} as type ${rival.held.type}`;
}

/** All mounts of a file system show one owner, so two that differ would take it from each other for ever. */
export function ownerConflict(held: Held, owner: Owner, all: readonly Holding[]): string | undefined {
  const rival = [...sharersOf(held, all), ...lustreSharersOf(held, all)].find(
    ({ held: other }) => other.owner && !isDeepStrictEqual(other.owner, owner),
  );
  const theirs = rival?.held.owner;
  return theirs && `ClientMount ${rival.name} gives its file system to ${theirs.uid}:${theirs.gid}`;
}

/** The other mounts of the same volume. */
export function sharersOf(held: Held, all: readonly Holding[]): Holding[] {
  const ours = volumeOf(held);
  return all.filter(({ held: other }) => {
    const theirs = volumeOf(other);
    return ours && theirs && isSameVolume(ours, theirs) && other.path !== held.path;
  });
}

function lustreSharersOf({ path, source: ours }: Held, all: readonly Holding[]): Holding[] {
  return all.filter(
    ({ held: { source: theirs, path: other } }) =>
      'lustre' in ours && 'lustre' in theirs && isSameLustre(ours.lustre, theirs.lustre) && other !== path,
  );
}
