import { classNameOf } from '@stowage/claims';
import { indexBy, StorageClass } from '@stowage/reconcile';
import { DRIVER, REGION, ZONE, type StorageClassEntry } from '../api.ts';
import { Claims, Volumes } from '../views.ts';
import { checkChoice } from '../wording.ts';
import type { Entry, Family } from './family.ts';
import { checkLabels, nameFor } from './names.ts';

export const storageClasses: Family<StorageClass> = {
  path: 'spec.storageClasses',
  kind: StorageClass,
  source: StorageClass,
  defaultAnnotations: [
    'storageclass.kubernetes.io/is-default-class',
    'storageclass.beta.kubernetes.io/is-default-class',
  ],
  keptAnnotation: 'stowage.dev/kept-storage-classes',
  rules: {
    defaults: {
      'parameters.bus': 'scsi',
      reclaimPolicy: 'Delete',
      volumeBindingMode: 'Immediate',
      allowVolumeExpansion: false,
      allowedTopologies: [],
    },
    // Kubermatic's operator writes it, and KubeVirt refuses it. Its empty reclaimPolicy works as Retain, and stays.
    broken: { 'parameters.bus': '' },
    immutable: ['parameters', 'reclaimPolicy', 'volumeBindingMode'],
  },
  users: [indexBy(Claims, classNameOf), indexBy(Volumes, classNameOf)],
  entriesOf: ({ spec }) => (spec?.storageClasses ?? []).map(parse),
  isOfDriver: ({ provisioner }) => provisioner === DRIVER,
  competes: () => true,
};

function parse(entry: StorageClassEntry, index: number): Entry<StorageClass> {
  const { infraStorageClassName, bus, reclaimPolicy, volumeBindingMode, labels } = entry;
  const path = `${storageClasses.path}[${index}]`;
  const { name, problems } = nameFor(entry.name, 'infraStorageClassName', infraStorageClassName);
  const allowedTopologies = topologiesOf(entry);
  const widened = {
    reason: 'TopologyWidened',
    message: `${path} allows any listed zone or any listed region. Set combineTopologies to require both`,
  };
  return {
    path,
    isDefault: entry.isDefaultClass,
    manifest: {
      metadata: { name, labels },
      provisioner: DRIVER,
      parameters: { infraStorageClassName, ...(bus && { bus }) },
      reclaimPolicy: reclaimPolicy || undefined,
      volumeBindingMode: volumeBindingMode || undefined,
      allowVolumeExpansion: entry.allowVolumeExpansion,
      allowedTopologies: allowedTopologies.length > 0 ? allowedTopologies : undefined,
    },
    problems: [
      ...problems,
      ...checkChoice('reclaimPolicy', reclaimPolicy, ['Delete', 'Retain']),
      ...checkChoice('volumeBindingMode', volumeBindingMode, ['Immediate', 'WaitForFirstConsumer']),
      ...checkLabels(labels),
    ].map((problem) => `${path}.${problem}`),
    warnings: allowedTopologies.length > 1 && entry.combineTopologies === undefined ? [widened] : [],
  };
}

/** Separate terms by default, though they are alternatives: KubeOne deletes a class that has any other shape. */
function topologiesOf(entry: StorageClassEntry): NonNullable<StorageClass['allowedTopologies']> {
  const expressions = [
    { key: ZONE, values: [...new Set(entry.zones)] },
    { key: REGION, values: [...new Set(entry.regions)] },
  ].filter(({ values }) => values.length > 0);
  return entry.combineTopologies && expressions.length > 0
    ? [{ matchLabelExpressions: expressions }]
    : expressions.map((expression) => ({ matchLabelExpressions: [expression] }));
}
