import { bytesOf, classNameOf, isLarger } from '@stowage/claims';
import {
  builtin,
  can,
  defineController,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  ready,
  StorageClass,
  TerminalError,
  view,
  type Cache,
  type Controller,
  type KubeObject,
  type Source,
} from '@stowage/reconcile';
import { existsSync } from 'node:fs';
import { furnish, type Disks } from './disks.ts';
import { attributesClasses } from './modify.ts';
import { folderFor, parametersOf, type Parameters } from './parameters.ts';
import { nodeAffinityFor } from './topology.ts';
import { DELETION_FINALIZER, FOLDER, LOCAL_PROVISIONER, PROVISIONED_BY, requestOf } from './volumes.ts';

type VolumeSpec = PersistentVolume['spec'];

const STORAGE_PROVISIONER = 'volume.kubernetes.io/storage-provisioner';
const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
const CSI_DRIVER = 'local.stowage.dev';

const snapshots = view(
  builtin<KubeObject>('snapshot.storage.k8s.io/v1', 'VolumeSnapshot', 'volumesnapshots'),
  {
    optional: true,
  },
);
const DATA_SOURCES: Record<string, Source> = {
  '/PersistentVolumeClaim': PersistentVolumeClaim,
  'snapshot.storage.k8s.io/VolumeSnapshot': snapshots,
};

/** Makes a volume for each claim that is due one, as external-provisioner does. */
export function provisioning(disks: Disks): Controller {
  return defineController({
    name: 'provision',
    for: PersistentVolumeClaim,
    watches: [StorageClass, PersistentVolume, Node, attributesClasses, snapshots],
    access: [can(PersistentVolume, ['create'])],
    async reconcile(claim, { cache, api }) {
      const { namespace, name: claimName, uid, annotations = {} } = claim.metadata;
      const name = `pvc-${uid}`;
      // Kubernetes sets the annotation when a claim is due, which may be only after its pod is scheduled.
      const due = !claim.spec?.volumeName && annotations[STORAGE_PROVISIONER] === LOCAL_PROVISIONER;
      if (!due || cache.get(PersistentVolume, { name })) return ready();
      const className = classNameOf(claim);
      const storageClass = cache.get(StorageClass, { name: className });
      if (!storageClass) return ready();

      const parameters = parametersOf(storageClass);
      const refusal =
        selectorRefusal(claim, parameters) ??
        sizeRefusal(claim, parameters) ??
        sourceRefusal(cache, claim) ??
        attributesRefusal(cache, claim);
      if (refusal) throw new TerminalError('ProvisioningFailed', refusal);
      const { topology, minSize = '0' } = parameters;
      const tie = topology && {
        nodeAffinity: nodeAffinityFor(topology, storageClass, cache.list(Node), annotations[SELECTED_NODE]),
      };
      const storage = isLarger(minSize, requestOf(claim)) ? minSize : requestOf(claim);
      const folder = parameters.folder && folderFor(parameters.folder, claim);
      const place = await createDisk(disks, folder ?? name, storage, parameters);

      const { accessModes, volumeMode, volumeAttributesClassName } = claim.spec ?? {};
      const csi = isCsi(claim, parameters);
      await api.create(PersistentVolume, {
        metadata: {
          name,
          annotations: { [PROVISIONED_BY]: LOCAL_PROVISIONER, ...(folder && { [FOLDER]: folder }) },
          finalizers: csi && storageClass.reclaimPolicy === 'Delete' ? [DELETION_FINALIZER] : [],
        },
        spec: {
          capacity: { storage },
          accessModes,
          volumeMode,
          ...(volumeAttributesClassName && { volumeAttributesClassName }),
          storageClassName: className,
          persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
          claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name: claimName, uid },
          ...(csi ? asCsi(place, name, parameters) : place),
          ...tie,
        },
      });
      return ready();
    },
  });
}

async function createDisk(
  disks: Disks,
  name: string,
  size: string,
  { furnished }: Parameters,
): Promise<VolumeSpec> {
  const root = disks.pathOf?.(name);
  if (furnished === 'true' && !root) {
    throw new TerminalError('ProvisioningFailed', 'These disks have no pathOf, so they cannot be furnished');
  }
  const isNew = root !== undefined && !existsSync(root);
  const place = await disks.create(name, bytesOf(size) ?? 0n);
  if (furnished === 'true' && isNew) await furnish(root);
  return place;
}

/** Kubernetes attaches, and allows a class of attributes on, CSI volumes alone. */
function isCsi({ spec }: PersistentVolumeClaim, { csi, detachSeconds }: Parameters): boolean {
  return csi === 'true' || Boolean(detachSeconds ?? spec?.volumeAttributesClassName);
}

function asCsi(place: VolumeSpec, name: string, { detachSeconds }: Parameters): VolumeSpec {
  const { hostPath, local, ...rest } = place ?? {};
  const volumeHandle = (hostPath ?? local)?.path ?? name;
  const volumeAttributes = {
    'storage.kubernetes.io/csiProvisionerIdentity': CSI_DRIVER,
    ...(detachSeconds && { detachSeconds }),
  };
  return { csi: { driver: CSI_DRIVER, volumeHandle, volumeAttributes }, ...rest };
}

function selectorRefusal(claim: PersistentVolumeClaim, parameters: Parameters): string | undefined {
  return claim.spec?.selector && isCsi(claim, parameters)
    ? 'No CSI volume is made for a claim with a selector'
    : undefined;
}

function sizeRefusal(claim: PersistentVolumeClaim, { maxSize }: Parameters): string | undefined {
  return maxSize && isLarger(requestOf(claim), maxSize)
    ? `rpc error: code = OutOfRange desc = ${requestOf(claim)} is more than the maxSize, ${maxSize}`
    : undefined;
}

function sourceRefusal(cache: Cache, { metadata, spec }: PersistentVolumeClaim): string | undefined {
  const source = spec?.dataSourceRef ?? spec?.dataSource;
  if (!source) return undefined;
  const { apiGroup, kind, name } = source;
  const objects = DATA_SOURCES[`${apiGroup ?? ''}/${kind}`];
  if (!objects) return `${kind} ${name} is left to a volume populator`;
  return cache.get(objects, { namespace: metadata.namespace, name })
    ? undefined
    : `The data source, ${kind} ${name}, does not exist`;
}

function attributesRefusal(cache: Cache, { spec }: PersistentVolumeClaim): string | undefined {
  const name = spec?.volumeAttributesClassName;
  if (!name) return undefined;
  const attributes = cache.get(attributesClasses, { name });
  return attributes ? attributes.parameters?.['infeasible'] : `VolumeAttributesClass ${name} does not exist`;
}
