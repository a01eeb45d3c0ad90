import { classNameOf, isMarkedByMove, sizeOf } from '@stowage/claims';
import {
  essentialsOf,
  isTerminating,
  PersistentVolumeClaim,
  Type,
  validator,
  view,
  type KubeObject,
} from '@stowage/reconcile';
import { LAST_GROWTH, TOPOLVM } from './keys.ts';

const OURS = /^(stowage\.dev|resize\.topolvm\.io)\//;

const LastGrowth = Type.Object({
  time: Type.String(),
  size: Type.String(),
  /** How large the file system was, if its figures were the cause. */
  fileSystem: Type.Optional(Type.Object({ bytes: Type.Number(), inodes: Type.Number() })),
  /** The request that was taken back. */
  refused: Type.Optional(Type.String()),
});
/** It is stored in the same write as the request. */
export type LastGrowth = Type.Static<typeof LastGrowth>;
const problemsOf = validator(LastGrowth);

/** As much of a claim as growing takes. */
export interface Claim extends PersistentVolumeClaim {
  request: string;
  capacity: string;
  className: string;
  lastGrowth: LastGrowth | undefined;
  /** It is bound, and neither being deleted nor one of a move's. */
  isSettled: boolean;
  /** It did not name its volume, as a claim does that was moved or restored. */
  beganEmpty: boolean;
  /** The label by which topolvm groups it, as `key=value`. */
  group: string | undefined;
}

export const Claims = view(PersistentVolumeClaim, { project: asClaim });

export function asClaim(claim: PersistentVolumeClaim): Claim {
  const { annotations = {}, labels = {} } = claim.metadata;
  const { resources, volumeName, volumeMode, accessModes } = claim.spec ?? {};
  const groupBy = annotations[TOPOLVM.groupBy];
  return {
    metadata: { ...essentialsOf(claim), annotations: ourAnnotationsOf(claim) },
    spec: { resources, volumeName, volumeMode, accessModes },
    status: claim.status,
    request: sizeOf(claim.spec),
    capacity: claim.status?.capacity?.['storage'] ?? '',
    className: classNameOf(claim),
    lastGrowth: lastGrowthIn(annotations[LAST_GROWTH]),
    isSettled: claim.status?.phase === 'Bound' && !isTerminating(claim) && !isMarkedByMove(claim),
    beganEmpty: 'pv.kubernetes.io/bound-by-controller' in annotations,
    group: groupBy && labels[groupBy] && `${groupBy}=${labels[groupBy]}`,
  };
}

/** Others, such as kubectl's copy of the object, would fill the cache. */
export function ourAnnotationsOf({ metadata: { annotations = {} } }: KubeObject): Record<string, string> {
  return Object.fromEntries(Object.entries(annotations).filter(([key]) => OURS.test(key)));
}

/** A damaged record must not leave a volume to fill. The next growth replaces it. */
function lastGrowthIn(text = '{}'): LastGrowth | undefined {
  try {
    const record = JSON.parse(text) as LastGrowth;
    return problemsOf(record).length === 0 ? record : undefined;
  } catch {
    return undefined;
  }
}
