// What keeps a pool's classes from making or growing its homes.
import { groupBy } from '@stowage/claims';
import {
  indexBy,
  PersistentVolume,
  someOf,
  stalled,
  StorageClass,
  waiting,
  type Cache,
  type Outcome,
} from '@stowage/reconcile';
import type { UserVolumePool } from '../api.ts';
import { classesFor } from '../core/storage.ts';

const classOf = ({ spec }: PersistentVolume): string => spec?.storageClassName ?? '';

const freeVolumesByClass = indexBy(PersistentVolume, (volume) =>
  volume.spec?.claimRef ? undefined : classOf(volume),
);

/** Volumes that were made by hand need no StorageClass, for as long as one is free. */
export function missingClass({ spec }: UserVolumePool, cache: Cache): Outcome<never> | undefined {
  const name = spec.claimTemplate.storageClassName;
  if (name === '' || classesFor(spec, cache).length > 0) return undefined;
  if (cache.find(freeVolumesByClass, name ?? '').length > 0) return undefined;
  const missing = name === undefined ? 'default StorageClass' : `StorageClass ${name}`;
  return waiting('ClassMissing', `There is no ${missing}, so a new user gets no home`);
}

export function fixedClasses(tooSmall: PersistentVolume[], cache: Cache): Outcome<never> | undefined {
  const problems = [...groupBy(tooSmall, (volume) => [classOf(volume)])].flatMap(([name, { length }]) => {
    const why = whyFixed(name, cache);
    return why ? `${length === 1 ? '1 home is' : `${length} homes are`} too small, and ${why}` : [];
  });
  return problems.length > 0 ? stalled('CannotGrow', someOf(problems)) : undefined;
}

/** Why no volume of this class can grow. */
export function whyFixed(name: string, cache: Cache): string | undefined {
  if (name === '') return 'a volume without a class cannot grow';
  const storageClass = cache.get(StorageClass, { name });
  if (!storageClass) return `StorageClass ${name} does not exist`;
  return storageClass.allowVolumeExpansion ? undefined : `StorageClass ${name} does not allow expansion`;
}
