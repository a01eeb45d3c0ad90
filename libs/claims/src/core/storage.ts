import type { PersistentVolume } from '@stowage/reconcile';

/** Where a volume's files are: a folder of a server or a node, or a driver's handle. */
interface Location {
  system: string;
  /** With a slash after each name, so that a folder's path starts with its parent's. */
  path: string;
}

const NODE = 'node';
const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';
const CSI_PROVISIONER = 'storage.kubernetes.io/csiProvisionerIdentity';

/** Whether a provisioner made the storage. Drivers' examples of static volumes have the annotation too. */
export function isProvisioned({ metadata, spec }: PersistentVolume): boolean {
  const isSigned = !spec?.csi || CSI_PROVISIONER in (spec.csi.volumeAttributes ?? {});
  return isSigned && PROVISIONED_BY in (metadata.annotations ?? {});
}

/**
 * Whether two volumes are one folder, or one lies inside the other, as far as their sources tell. A class that names
 * folders after claims makes such volumes, and deleting either erases the other's files.
 */
export function sharesStorage(a: PersistentVolume, b: PersistentVolume): boolean {
  const [x, y] = [locationOf(a), locationOf(b)];
  if (x.system !== y.system || (x.system === NODE && areOnOtherNodes(a, b))) return false;
  return x.path.startsWith(y.path) || y.path.startsWith(x.path);
}

/** For an index: the same for volumes that are the very same folder. Confirm each with {@link sharesStorage}. */
export function storageKeyOf(volume: PersistentVolume): string {
  return locationOf(volume).key;
}

/** The {@link storageKeyOf} its own folder, and of each folder around it. */
export function enclosingKeysOf(volume: PersistentVolume): string[] {
  const { system, path } = locationOf(volume);
  return [...path.matchAll(/^|\//g)].map(
    ({ index, 0: slash }) => `${system} ${path.slice(0, index + slash.length)}`,
  );
}

/** What the storage calls the disk or the folder. */
export function diskOf({ spec = {} }: PersistentVolume): string | undefined {
  const {
    csi,
    nfs,
    local,
    hostPath,
    awsElasticBlockStore,
    gcePersistentDisk,
    azureDisk,
    cinder,
    rbd,
    iscsi,
  } = spec;
  return [
    csi?.volumeHandle,
    nfs && `${nfs.server}:${nfs.path}`,
    (local ?? hostPath)?.path,
    (awsElasticBlockStore ?? cinder)?.volumeID,
    gcePersistentDisk?.pdName,
    azureDisk?.diskURI,
    spec.vsphereVolume?.volumePath,
    rbd?.image,
    iscsi && `${iscsi.iqn} lun ${iscsi.lun}`,
  ].find(Boolean);
}

/** The volume's folder on its server or node, or `''` if its source names none. */
export function folderOf(volume: PersistentVolume): string {
  return locationOf(volume).path;
}

/** Whether the NFS or SMB driver has made it as one folder of a share, and so in one file system with the others. */
export function isFolderOfShare(volume: PersistentVolume): boolean {
  const attributes = Object.keys(volume.spec?.csi?.volumeAttributes ?? {});
  return folderOf(volume) !== '' && attributes.some((key) => key.toLowerCase() === 'subdir');
}

/** Many volumes are compared with many. */
const locations = new WeakMap<PersistentVolume, Location & { key: string }>();

function locationOf(volume: PersistentVolume): Location & { key: string } {
  const known = locations.get(volume);
  if (known) return known;
  const { system, path } = locate(volume);
  const location = { system, path, key: `${system} ${path}` };
  locations.set(volume, location);
  return location;
}

function locate({ metadata, spec = {} }: PersistentVolume): Location {
  const { csi, nfs, hostPath, local } = spec;
  const onNode = hostPath ?? local;
  if (onNode) return folder(NODE, onNode.path);
  if (nfs) return folder(`nfs:${nfs.server}`, nfs.path);
  const disk = cloudDiskOf(spec);
  if (disk) return { system: `disk:${disk}`, path: '' };
  if (!csi) return { system: `volume:${metadata.name}`, path: '' };

  // The NFS and SMB drivers make each handle unique, even for one folder. They read attributes in any letter case.
  const attributes = Object.entries(csi.volumeAttributes ?? {});
  const [server, share, source, subdir = ''] = ['server', 'share', 'source', 'subdir'].map(
    (name) => attributes.find(([key]) => key.toLowerCase() === name)?.[1],
  );
  if (server && share) return folder(`nfs:${server}`, `${share}/${subdir}`);
  if (source?.startsWith('//')) return folder('smb', `${source}/${subdir}`);
  return { system: `csi:${csi.driver}:${csi.volumeHandle}`, path: '' };
}

/** A cloud's disk has two spellings, and a move to CSI by hand leaves a volume of each. */
function cloudDiskOf(spec: NonNullable<PersistentVolume['spec']>): string | undefined {
  const handleOf = (driver: string): string | undefined =>
    spec.csi?.driver === driver ? spec.csi.volumeHandle : undefined;
  const lastPart = (id: string | undefined): string | undefined => id?.split('/').at(-1);
  return (
    lastPart(spec.awsElasticBlockStore?.volumeID ?? handleOf('ebs.csi.aws.com')) ??
    lastPart(spec.gcePersistentDisk?.pdName ?? handleOf('pd.csi.storage.gke.io')) ??
    (spec.azureDisk?.diskURI ?? handleOf('disk.csi.azure.com'))?.toLowerCase() ??
    spec.cinder?.volumeID ??
    handleOf('cinder.csi.openstack.org')
  );
}

function folder(system: string, path: string): Location {
  const names = path.split('/').filter((name) => name !== '' && name !== '.');
  return { system, path: names.map((name) => `${name}/`).join('') };
}

/** Each way to reach one volume excludes each way to reach the other. */
function areOnOtherNodes(a: PersistentVolume, b: PersistentVolume): boolean {
  const termsOf = ({ spec }: PersistentVolume): { key: string; values?: string[] }[][] =>
    (spec?.nodeAffinity?.required?.nodeSelectorTerms ?? [{}]).map(
      ({ matchExpressions = [], matchFields = [] }) =>
        [...matchExpressions, ...matchFields].filter(({ operator }) => operator === 'In'),
    );
  return termsOf(a).every((one) =>
    termsOf(b).every((other) =>
      one.some((x) => other.some((y) => x.key === y.key && !x.values?.some((v) => y.values?.includes(v)))),
    ),
  );
}
