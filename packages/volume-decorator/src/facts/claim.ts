import { bytesOf, classNameOf, isMarkedByMove } from '@stowage/claims';
import { essentialsOf, PersistentVolumeClaim, view, type KubeObject } from '@stowage/reconcile';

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
  /** What the access modes allow only one of at a time. */
  exclusiveTo: 'pod' | 'node' | undefined;
  expanding: boolean;
  /** The driver's words, or else the name of the failed state. */
  resizeError: string | undefined;
  /** From the `Unused` condition of newer Kubernetes versions. */
  unusedSince: string | undefined;
  /** The finalizers that a deletion is waiting for. */
  awaitedFinalizers: string[] | undefined;
  markedByMove: boolean;
}

export const Claims = view(PersistentVolumeClaim, { project: asClaim });

export function asClaim(claim: PersistentVolumeClaim): Claim {
  const { metadata, spec, status } = claim;
  const holding = (...types: string[]): { message?: string; lastTransitionTime?: string } | undefined =>
    status?.conditions?.find((condition) => types.includes(condition.type) && condition.status === 'True');
  const resize = status?.allocatedResourceStatuses?.['storage'] ?? '';
  const error = holding('ControllerResizeError', 'NodeResizeError');
  return {
    metadata: essentialsOf(claim),
    phase: status?.phase,
    volumeName: spec?.volumeName,
    className: classNameOf(claim) || undefined,
    capacityBytes: storageIn(status?.capacity),
    requestedBytes: storageIn(spec?.resources?.requests),
    rawBlock: spec?.volumeMode === 'Block',
    readOnly: spec?.accessModes?.every((mode) => mode === 'ReadOnlyMany') ?? false,
    exclusiveTo: exclusivityOf(claim),
    expanding: holding('Resizing', 'FileSystemResizePending') !== undefined,
    resizeError: error?.message ?? (error || /(Infeasible|Failed)$/.test(resize) ? resize : undefined),
    unusedSince: holding('Unused')?.lastTransitionTime,
    awaitedFinalizers: metadata.deletionTimestamp ? metadata.finalizers : undefined,
    markedByMove: isMarkedByMove(claim),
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
