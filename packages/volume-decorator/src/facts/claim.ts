import {
  bytesOf,
  classNameOf,
  homeOwnerOf,
  isMarkedByMove,
  SELECTED_NODE,
  UNWANTED,
  withGrowLimit,
  type HomeOwner,
} from '@stowage/claims';
import {
  indexBy,
  keyOf,
  OWNER_ANNOTATION,
  PersistentVolumeClaim,
  view,
  type KubeObject,
} from '@stowage/reconcile';
import { modifyErrorOf, resizeOf, type Resize } from './resize.ts';

/** What the decisions read of a PersistentVolumeClaim. */
export interface Claim extends KubeObject {
  phase: string | undefined;
  volumeName: string | undefined;
  className: string | undefined;
  /** Absent until it is bound. */
  capacityBytes: number | undefined;
  requestedBytes: number | undefined;
  rawBlock: boolean;
  /** Its only access mode is `ReadOnlyMany`. */
  readOnly: boolean;
  /** It is only read, or is an image that fills its volume, as KubeVirt's importer marks one. */
  isFullByDesign: boolean;
  /** What the access modes allow only one of at a time. */
  exclusiveTo: 'pod' | 'node' | undefined;
  resize: Resize | undefined;
  /** Why its VolumeAttributesClass could not be applied. */
  modifyError: string | undefined;
  /** From the `Unused` condition of newer Kubernetes versions. */
  unusedSince: string | undefined;
  /** The finalizers that a deletion is waiting for. */
  awaitedFinalizers: string[] | undefined;
  markedByMove: boolean;
  /** `Kind.group/namespace/name`, of an owner that marks its claims by label and still asks for this one. */
  markedOwner: string | undefined;
  home: HomeOwner | undefined;
  /** The scheduler has chosen a node for its volume. */
  hasSelectedNode: boolean;
  /** Its volume is to be filled from a claim, a snapshot or a populator's resource. */
  hasSource: boolean;
  /** The key of the claim that it has yet to be cloned from. */
  awaitedSource: string | undefined;
}

export const Claims = view(PersistentVolumeClaim, { project: asClaim });

export const clonesBySource = indexBy(Claims, ({ awaitedSource }) => awaitedSource);

export function asClaim(claim: PersistentVolumeClaim): Claim {
  const { metadata, spec, status } = claim;
  const { labels = {}, annotations = {} } = metadata;
  const readOnly = spec?.accessModes?.every((mode) => mode === 'ReadOnlyMany') ?? false;
  const unused = status?.conditions?.find(({ type, status }) => type === 'Unused' && status === 'True');
  return {
    metadata: withGrowLimit(claim),
    phase: status?.phase,
    volumeName: spec?.volumeName,
    className: classNameOf(claim) || undefined,
    capacityBytes: storageIn(status?.capacity),
    requestedBytes: storageIn(spec?.resources?.requests),
    rawBlock: spec?.volumeMode === 'Block',
    readOnly,
    isFullByDesign: readOnly || labels['alerts.k8s.io/KubePersistentVolumeFillingUp'] === 'disabled',
    exclusiveTo: exclusivityOf(claim),
    resize: resizeOf(claim),
    modifyError: modifyErrorOf(claim),
    unusedSince: unused?.lastTransitionTime,
    awaitedFinalizers: metadata.deletionTimestamp ? metadata.finalizers : undefined,
    markedByMove: isMarkedByMove(claim),
    markedOwner: UNWANTED in labels ? undefined : annotations[OWNER_ANNOTATION],
    home: homeOwnerOf(claim),
    hasSelectedNode: SELECTED_NODE in annotations,
    hasSource: (spec?.dataSourceRef ?? spec?.dataSource) !== undefined,
    awaitedSource: status?.phase === 'Pending' ? sourceOf(claim) : undefined,
  };
}

export function storageIn(resources: Record<string, string> | undefined): number | undefined {
  const bytes = bytesOf(resources?.['storage']);
  return bytes === undefined ? undefined : Number(bytes);
}

function exclusivityOf({ spec, status }: PersistentVolumeClaim): Claim['exclusiveTo'] {
  if (spec?.accessModes?.includes('ReadWriteOncePod')) return 'pod';
  // Attaching goes by the volume's modes, which the status repeats and which may be wider than those asked for.
  const modes = status?.accessModes ?? spec?.accessModes ?? [];
  return modes.some((mode) => mode.endsWith('Many')) ? undefined : 'node';
}

function sourceOf({ metadata, spec }: PersistentVolumeClaim): string | undefined {
  const source = spec?.dataSourceRef ?? spec?.dataSource;
  if (source?.kind !== PersistentVolumeClaim.kind || source.apiGroup) return undefined;
  return keyOf({ namespace: spec?.dataSourceRef?.namespace ?? metadata.namespace, name: source.name });
}
