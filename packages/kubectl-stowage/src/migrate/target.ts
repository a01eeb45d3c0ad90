// What the flags ask of one claim.
import {
  bytesOf,
  classNameOf,
  copierFrom,
  isAt,
  isLive,
  presentSize,
  sizeOf,
  specOf,
  volumeSpecOf,
  type ClaimSpec,
  type Destination,
  type Journal,
  type MoveRequest,
  type Reader,
} from '@stowage/claims';
import { Node, PersistentVolume, type PersistentVolumeClaim } from '@stowage/reconcile';
import type { Changes } from '../templates/changes.ts';
import { aimOf } from './describe.ts';
import type { MigrateFlags, TargetFlags } from './flags.ts';

type Wish = TargetFlags & Partial<MigrateFlags>;

export function destinationOf({ toNode, toZone, fromNode }: Wish): Destination {
  return { node: toNode, zone: toZone, awayFrom: fromNode };
}

/** Whether the claim has all that is asked for, its place aside. */
export function hasChanges(claim: PersistentVolumeClaim, changes: Changes): boolean {
  return satisfies(specOf(claim), [sizeOf(claim.spec), presentSize(claim)], changes);
}

export async function isAsAsked(reader: Reader, claim: PersistentVolumeClaim, wish: Wish): Promise<boolean> {
  if (!hasChanges(claim, wish)) return false;
  const destination = destinationOf(wish);
  if (!Object.values(destination).some(Boolean)) return true;
  const volume = await reader.get(PersistentVolume, { name: claim.spec?.volumeName ?? '' });
  return volume !== undefined && isAt(volume, destination, await reader.list(Node));
}

/** Why an unfinished move is not the one that is asked for. */
export function whyNotResume(journal: Journal, wish: Wish): string | undefined {
  const begun: Destination = journal.target.placement?.destination ?? {};
  const { spec } = journal.target;
  const isSame =
    satisfies(spec, [spec, volumeSpecOf(journal)].map(sizeOf), wish) &&
    Object.entries(destinationOf(wish)).every(
      ([key, value]) => value === undefined || value === begun[key as keyof Destination],
    );
  if (!isSame && !wish.abort)
    return `The claim is already being moved to ${aimOf(journal)}. Finish that move, or --abort it`;
  return wish.maxDowntime !== undefined && !isLive(journal)
    ? 'The unfinished move is offline, so --max-downtime cannot be kept'
    : undefined;
}

export function requestFor(claim: PersistentVolumeClaim, wish: Wish): MoveRequest {
  const { namespace = '' } = claim.metadata;
  const copier = { ...copierFrom(wish, wish.copyNamespace ?? namespace), live: true };
  const elsewhere = copier.namespace === namespace ? undefined : 'the copy is to run in another namespace';
  return {
    ...{ claim, copier, ...specsFor(claim, wish) },
    destination: destinationOf(wish),
    bytesPerSecond: wish.bandwidth,
    whyOffline: wish.offline ? 'that was asked for' : elsewhere,
  };
}

/** Whether the spec has all that is asked for. Any of `sizes` counts as its size. */
function satisfies(spec: ClaimSpec, sizes: readonly string[], changes: Changes): boolean {
  const { toClass, size, toAttributesClass } = changes;
  return (
    (toClass === undefined || toClass === spec.storageClassName) &&
    (size === undefined || sizes.map(bytesOf).includes(bytesOf(size))) &&
    (toAttributesClass === undefined || toAttributesClass === (spec.volumeAttributesClassName ?? ''))
  );
}

/**
 * The claim keeps all that is not to change, so that its manifest still applies. Its new volume is as large as the
 * old one, and a selector counts only within the class whose volumes it was written for.
 */
function specsFor(
  claim: PersistentVolumeClaim,
  changes: Changes,
): { spec: ClaimSpec; volumeSpec: ClaimSpec } {
  const { volumeName, ...kept } = specOf(claim);
  const { toClass = classNameOf(claim), size, toAttributesClass } = changes;
  const sized = (storage: string): ClaimSpec['resources'] => ({
    ...kept.resources,
    requests: { ...kept.resources?.requests, storage },
  });
  return {
    spec: {
      ...kept,
      storageClassName: toClass,
      volumeAttributesClassName: toAttributesClass,
      resources: sized(size ?? sizeOf(kept)),
    },
    volumeSpec: {
      resources: sized(size ?? presentSize(claim)),
      selector: toClass === classNameOf(claim) ? kept.selector : undefined,
    },
  };
}
