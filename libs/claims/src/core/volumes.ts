import {
  keyOf,
  PersistentVolume,
  PersistentVolumeClaim,
  TerminalError,
  type Api,
  type KubeObject,
  type Patch,
  type Ref,
} from '@stowage/reconcile';
import { isLarger } from './quantity.ts';
import { sizeOf, type ClaimSpec } from './spec.ts';

type Marks = Pick<Patch<PersistentVolume['metadata']>, 'labels' | 'annotations'>;

// No claim's name has a colon, so a `claimRef` that starts so binds nothing, even after a restore has dropped its UID.
const PARKED = 'parked:';
const NOBODY = { namespace: 'stowage', name: 'parked', uid: '00000000-0000-0000-0000-000000000000' };

/** Whether the volume is reserved for this very claim. Names are reused, so only the UID counts. */
export function pointsAt(volume: PersistentVolume, claim: KubeObject): boolean {
  return volume.spec?.claimRef?.uid === claim.metadata.uid;
}

/** Makes the volume outlive its claim, and stores your marks on it in the same write. */
export function retainVolume(
  api: Api,
  volume: PersistentVolume,
  marks: Marks = {},
): Promise<PersistentVolume> {
  return api.patch(PersistentVolume, volume, {
    metadata: marks,
    spec: { persistentVolumeReclaimPolicy: 'Retain' },
  });
}

/**
 * Reserves a volume for a claim that cannot exist, which turns it `Released`: nothing binds it until
 * {@link handOver}. One whose claim still exists is only retained. Asking the server that needs `get` on claims.
 */
export async function parkVolume(
  api: Api,
  volume: PersistentVolume,
  marks: Marks = {},
): Promise<PersistentVolume> {
  if (await claimHolding(api, volume)) return retainVolume(api, volume, marks);
  return api.patch(PersistentVolume, volume, { metadata: marks, spec: reservedForNobody(volume) });
}

/** Whether the volume is as {@link parkVolume} leaves it. A restored one is not, though nothing can bind it. */
export function isParked(volume: PersistentVolume): boolean {
  return isUnbindable(volume) && Boolean(volume.spec?.claimRef?.uid);
}

/** Whether it is parked, or was when it was backed up. */
export function isUnbindable({ spec }: PersistentVolume): boolean {
  return (
    Boolean(spec?.claimRef?.name?.startsWith(PARKED)) && spec?.persistentVolumeReclaimPolicy === 'Retain'
  );
}

/** Whether it was parked, and has since been left to its storage to delete. */
export function isBeingErased({ spec }: PersistentVolume): boolean {
  return (
    Boolean(spec?.claimRef?.name?.startsWith(PARKED)) && spec?.persistentVolumeReclaimPolicy === 'Delete'
  );
}

/** The claim that the volume is reserved for, or was before it was parked. It may be gone, or be a namesake now. */
export function lastClaimOf({ spec }: PersistentVolume): Required<Ref> | undefined {
  const { namespace, name: reserved } = spec?.claimRef ?? {};
  const name = reserved?.startsWith(PARKED) ? reserved.slice(PARKED.length) : reserved;
  const hadNone = namespace === NOBODY.namespace && name === NOBODY.name;
  return namespace && name && !hadNone ? { namespace, name } : undefined;
}

/** The spec of a claim that fits exactly this volume, whatever the defaults and templates now say. */
export function claimSpecFor({ metadata, spec }: PersistentVolume): ClaimSpec {
  return {
    volumeName: metadata.name,
    // Left out, it would become the default class.
    storageClassName: spec?.storageClassName ?? '',
    volumeAttributesClassName: spec?.volumeAttributesClassName,
    accessModes: spec?.accessModes,
    volumeMode: spec?.volumeMode,
    resources: { requests: { storage: spec?.capacity?.['storage'] ?? '' } },
  };
}

/**
 * Points a volume whose claim is gone at a new claim that names it. The volume is never free in between, so no
 * stranger can bind it. It asks the server whether the old claim is gone, which needs `get` on claims.
 */
export async function handOver(
  api: Api,
  volume: PersistentVolume,
  claim: PersistentVolumeClaim,
  marks: Marks = {},
): Promise<PersistentVolume> {
  if (pointsAt(volume, claim)) return volume;
  const { namespace, name } = claim.metadata;
  if (claim.spec?.volumeName !== volume.metadata.name) {
    throw new TypeError(`Claim ${String(namespace)}/${name} does not name volume ${volume.metadata.name}`);
  }

  const holder = await claimHolding(api, volume);
  if (holder) {
    throw new TerminalError(
      'VolumeInUse',
      `Volume ${volume.metadata.name} still belongs to claim ${keyOf(holder.metadata)}`,
    );
  }
  return api.patch(PersistentVolume, volume, { metadata: marks, spec: reservedFor(claim.metadata) });
}

/** The part of a volume's spec that keeps it for this very claim. */
export function reservedFor({
  namespace,
  name,
  uid,
}: Ref & { uid: string }): Patch<PersistentVolume['spec']> {
  return {
    // Under `Delete`, a volume is destroyed as soon as it points at a claim that does not exist.
    persistentVolumeReclaimPolicy: 'Retain',
    claimRef: {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      namespace,
      name,
      uid,
      resourceVersion: null,
    },
  };
}

/** The same for whichever claim next has this name, and fits the volume. Kubernetes binds the two by itself. */
export function reservedForName({ namespace, name }: Ref): Patch<PersistentVolume['spec']> {
  const { claimRef, ...spec } = reservedFor({ namespace, name, uid: '' }) ?? {};
  return { ...spec, claimRef: { ...claimRef, uid: null } };
}

export function isReservedForName({ spec }: PersistentVolume, claim: Ref): boolean {
  const { namespace, name = '', uid } = spec?.claimRef ?? {};
  return !uid && keyOf({ namespace, name }) === keyOf(claim);
}

/** The part of a volume's spec that parks it. A claim that still has the volume turns `Lost`. */
function reservedForNobody(volume: PersistentVolume): Patch<PersistentVolume['spec']> {
  return parkedAfter(lastClaimOf(volume) ?? NOBODY);
}

/** The same, for a volume that counts as this claim's, whichever it was last reserved for. */
export function parkedAfter({ namespace, name }: Ref): Patch<PersistentVolume['spec']> {
  return reservedFor({ namespace, name: PARKED + name, uid: NOBODY.uid });
}

async function claimHolding(api: Api, volume: PersistentVolume): Promise<PersistentVolumeClaim | undefined> {
  const { namespace, name, uid } = volume.spec?.claimRef ?? {};
  if (!namespace || !name || !uid || uid === NOBODY.uid) return undefined;
  const claim = await api.get(PersistentVolumeClaim, { namespace, name });
  return claim && pointsAt(volume, claim) ? claim : undefined;
}

/** All that Kubernetes asks of a volume that is reserved for the claim. The class is not among it. */
export function satisfies({ spec }: PersistentVolume, wanted: ClaimSpec): boolean {
  return (
    (spec?.volumeMode ?? 'Filesystem') === (wanted.volumeMode ?? 'Filesystem') &&
    spec?.volumeAttributesClassName === wanted.volumeAttributesClassName &&
    (wanted.accessModes ?? []).every((mode) => spec?.accessModes?.includes(mode)) &&
    !isLarger(sizeOf(wanted), spec?.capacity?.['storage'])
  );
}
