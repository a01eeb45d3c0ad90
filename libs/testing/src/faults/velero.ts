import {
  isTerminating,
  type Job,
  type Kind,
  type KubeObject,
  type Manifest,
  type PersistentVolume,
  type Pod,
} from '@stowage/reconcile';

const FIRST = [
  'namespaces',
  'storageclasses',
  'persistentvolumes',
  'persistentvolumeclaims',
  'clusterroles',
  'roles',
  'serviceaccounts',
  'clusterrolebindings',
  'rolebindings',
  'secrets',
  'configmaps',
  'pods',
  'replicasets',
  'services',
];

const BINDING = ['pv.kubernetes.io/bind-completed', 'pv.kubernetes.io/bound-by-controller'];
const PROVISIONING = [
  'volume.kubernetes.io/storage-provisioner',
  'volume.beta.kubernetes.io/storage-provisioner',
  'volume.kubernetes.io/selected-node',
];
const JOB_UID = ['controller-uid', 'batch.kubernetes.io/controller-uid'];

/** The kinds as Velero orders them by default: those that others depend on, and then the rest by name. */
export function inVeleroOrder(kinds: readonly Kind[]): Kind[] {
  const rank = ({ plural }: Kind): number => (FIRST.includes(plural) ? FIRST.indexOf(plural) : FIRST.length);
  return kinds.toSorted((a, b) => rank(a) - rank(b) || a.plural.localeCompare(b.plural));
}

/** Velero backs up nothing that is being deleted, and restores no pod or Job that has finished. */
export function comesBack(object: KubeObject): boolean {
  if (isTerminating(object)) return false;
  if (object.kind === 'Pod') return !['Succeeded', 'Failed'].includes((object as Pod).status?.phase ?? '');
  return object.kind !== 'Job' || (object as Job).status?.completionTime === undefined;
}

/** What Velero creates in the object's place. */
export function asRestored(object: KubeObject): Manifest<KubeObject> {
  const { namespace, name, labels, annotations, finalizers } = object.metadata;
  const metadata = { namespace, name, labels, annotations, finalizers };
  const manifest = structuredClone({ ...object, metadata, status: undefined });
  switch (object.kind ?? '') {
    case 'PersistentVolume':
      remove(manifest.metadata.annotations, BINDING);
      remove((manifest as Manifest<PersistentVolume>).spec?.claimRef, ['uid', 'resourceVersion']);
      break;
    case 'PersistentVolumeClaim':
      remove(manifest.metadata.annotations, [...BINDING, ...PROVISIONING]);
      break;
    case 'Pod':
      remove((manifest as Manifest<Pod>).spec, ['nodeName', 'priority']);
      break;
    case 'Job':
      remove((manifest as Manifest<Job>).spec?.selector?.matchLabels, JOB_UID);
      remove((manifest as Manifest<Job>).spec?.template.metadata?.labels, JOB_UID);
  }
  return manifest;
}

function remove(from: object | undefined, keys: readonly string[]): void {
  for (const key of keys) Reflect.deleteProperty(from ?? {}, key);
}
