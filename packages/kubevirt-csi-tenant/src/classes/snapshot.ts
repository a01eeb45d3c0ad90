import { indexBy } from '@stowage/reconcile';
import { DRIVER, VolumeSnapshotClass, type SnapshotClassEntry } from '../api.ts';
import { SnapshotClasses, SnapshotContents, Snapshots } from '../views.ts';
import { checkChoice } from '../wording.ts';
import type { Entry, Family } from './family.ts';
import { nameFor } from './names.ts';

export const snapshotClasses: Family<VolumeSnapshotClass> = {
  path: 'spec.volumeSnapshotClasses',
  kind: VolumeSnapshotClass,
  source: SnapshotClasses,
  defaultAnnotations: ['snapshot.storage.kubernetes.io/is-default-class'],
  keptAnnotation: 'stowage.dev/kept-snapshot-classes',
  rules: { defaults: { deletionPolicy: 'Delete' }, broken: {}, immutable: [] },
  users: [Snapshots, SnapshotContents].map((users) =>
    indexBy(users, ({ spec }) => spec?.volumeSnapshotClassName),
  ),
  entriesOf: ({ spec }) => (spec?.volumeSnapshotClasses ?? []).map(parse),
  isOfDriver: ({ driver }) => driver === DRIVER,
  // Each driver has a default of its own.
  competes: ({ driver }) => driver === DRIVER,
};

function parse(entry: SnapshotClassEntry, index: number): Entry<VolumeSnapshotClass> {
  const { infraVolumeSnapshotClass, deletionPolicy } = entry;
  const path = `${snapshotClasses.path}[${index}]`;
  const { name, problems } = nameFor(entry.name, 'infraVolumeSnapshotClass', infraVolumeSnapshotClass);
  return {
    path,
    isDefault: entry.isDefaultClass,
    manifest: {
      metadata: { name },
      driver: DRIVER,
      parameters: { infraSnapshotClassName: infraVolumeSnapshotClass },
      deletionPolicy: deletionPolicy || undefined,
    },
    problems: [...problems, ...checkChoice('deletionPolicy', deletionPolicy, ['Delete', 'Retain'])].map(
      (problem) => `${path}.${problem}`,
    ),
    warnings: [],
  };
}
