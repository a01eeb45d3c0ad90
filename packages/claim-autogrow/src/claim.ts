import { classNameOf, growthOf, isLarger, isMarkedByMove, resizeRefusalOf, sizeOf } from '@stowage/claims';
import {
  essentialsOf,
  isTerminating,
  PersistentVolumeClaim,
  Type,
  validator,
  view,
  type KubeObject,
  type ObjectMeta,
  type StorageClass,
} from '@stowage/reconcile';
import { bytesIn, Mi, quantity } from './decisions/sizes.ts';
import { LAST_GROWTH } from './keys.ts';

const OURS = /^(stowage\.dev|resize\.topolvm\.io)\//;

const LastGrowth = Type.Object({
  time: Type.String(),
  /** A move or a restore keeps the annotation, which says nothing of the new volume. */
  volume: Type.String(),
  /** The capacity then, and the request. */
  from: Type.String(),
  size: Type.String(),
  /** How large the file system was, if its figures were the cause. */
  fileSystem: Type.Optional(Type.Object({ bytes: Type.Number(), inodes: Type.Number() })),
  /** The request that was taken back. */
  refused: Type.Optional(Type.String()),
});
export type LastGrowth = Type.Static<typeof LastGrowth>;
const problemsOf = validator(LastGrowth);

/** As much of a PersistentVolumeClaim as growing takes. */
export interface Claim extends KubeObject {
  /** Absent unless it is bound, and neither being deleted nor one of a move's. */
  volumeName: string | undefined;
  className: string;
  request: string;
  capacity: string;
  mode: 'ReadWrite' | 'ReadOnly' | 'Block';
  lastGrowth: LastGrowth | undefined;
  /** Why the storage refuses the request for good, and how far that can come down. */
  refusal: { message: string; lowest: string | undefined } | undefined;
  /** It did not name its volume, as a claim does that was moved or restored. */
  beganEmpty: boolean;
  labels: Record<string, string> | undefined;
}

export const Claims = view(PersistentVolumeClaim, { project: asClaim });

export function asClaim(claim: PersistentVolumeClaim): Claim {
  const { metadata, spec = {}, status } = claim;
  const { annotations = {}, labels } = metadata;
  const isSettled = status?.phase === 'Bound' && !isTerminating(claim) && !isMarkedByMove(claim);
  const isReadOnly = spec.accessModes?.every((mode) => mode === 'ReadOnlyMany');
  return {
    metadata: withOurAnnotations(claim),
    volumeName: isSettled ? spec.volumeName : undefined,
    className: classNameOf(claim),
    request: sizeOf(spec),
    capacity: status?.capacity?.['storage'] ?? '',
    mode: spec.volumeMode === 'Block' ? 'Block' : isReadOnly ? 'ReadOnly' : 'ReadWrite',
    lastGrowth: lastGrowthIn(annotations[LAST_GROWTH], spec.volumeName),
    refusal: refusalOf(claim),
    beganEmpty: 'pv.kubernetes.io/bound-by-controller' in annotations,
    labels,
  };
}

/** Other annotations, such as kubectl's copy of the object, would fill the cache. */
export function withOurAnnotations(object: KubeObject): ObjectMeta {
  const ours = Object.entries(object.metadata.annotations ?? {}).filter(([key]) => OURS.test(key));
  return { ...essentialsOf(object), ...(ours.length > 0 && { annotations: Object.fromEntries(ours) }) };
}

/** A damaged record must not leave a volume to fill. The next growth replaces it. */
function lastGrowthIn(text: string | undefined, volume: string | undefined): LastGrowth | undefined {
  if (text === undefined) return undefined;
  try {
    const record = JSON.parse(text) as LastGrowth;
    return problemsOf(record).length === 0 && record.volume === volume ? record : undefined;
  } catch {
    return undefined;
  }
}

function refusalOf(claim: PersistentVolumeClaim): Claim['refusal'] {
  const message = resizeRefusalOf(claim);
  if (message === undefined) return undefined;
  // Kubernetes lets a request come down only to more than the capacity.
  const size = quantity(bytesIn(claim.status?.capacity?.['storage']) + 1, Mi, Math.ceil);
  const growth = growthOf(claim, size, { allowVolumeExpansion: true } as StorageClass);
  return { message, lowest: growth === 'growable' && isLarger(sizeOf(claim.spec), size) ? size : undefined };
}
