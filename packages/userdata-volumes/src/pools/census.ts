// What a pool's volumes add up to. It reads their annotations, which is cheap enough to do for thousands.
import { bytesOf, isLarger, isUnbindable } from '@stowage/claims';
import type { PersistentVolume, StatusOf } from '@stowage/reconcile';
import type { UserVolumePool } from '../api.ts';
import { isClosed } from '../core/closing.ts';
import { GROWING_FROM, IN_USE, LAST_USED, OWN_SIZE, REQUESTED_SIZE } from '../core/keys.ts';
import { copyOf } from '../core/moves.ts';
import { quantityOf, wantedSizeOf } from '../core/sizes.ts';
import { capacityOf } from '../core/volume-annotations.ts';

export const STATES = ['inUse', 'parked', 'growing', 'tooSmall', 'closed'] as const;

export interface Census {
  status: Required<Pick<StatusOf<UserVolumePool>, (typeof STATES)[number] | 'homes' | 'totalSize'>>;
  tooSmall: PersistentVolume[];
}

/** `isRefused` tells whether the storage has refused to grow a volume's claim. */
export function censusOf(
  volumes: PersistentVolume[],
  templateSize: string,
  isRefused: (volume: PersistentVolume) => boolean,
): Census {
  const copies = new Set(volumes.map(copyOf));
  const homes = volumes.filter(({ metadata }) => !copies.has(metadata.name));
  const open = homes.filter((volume) => !isClosed(volume));
  const isGrowing = (volume: PersistentVolume): boolean =>
    noteOn(volume, GROWING_FROM) !== undefined && !isUnbindable(volume) && !isRefused(volume);
  const isShort = (volume: PersistentVolume): boolean =>
    [
      noteOn(volume, OWN_SIZE) ? undefined : templateSize,
      wantedSizeOf(volume),
      noteOn(volume, REQUESTED_SIZE),
    ].some(
      (size) => size !== undefined && isLarger(size, noteOn(volume, GROWING_FROM) ?? capacityOf(volume)),
    );
  const tooSmall = open.filter((volume) => isShort(volume) && !isGrowing(volume));
  return {
    tooSmall,
    status: {
      homes: homes.length,
      inUse: homes.filter((volume) => noteOn(volume, LAST_USED) === IN_USE).length,
      parked: open.filter(isUnbindable).length,
      growing: open.filter(isGrowing).length,
      tooSmall: tooSmall.length,
      closed: homes.length - open.length,
      totalSize: quantityOf(homes.reduce((sum, volume) => sum + (bytesOf(capacityOf(volume)) ?? 0n), 0n)),
    },
  };
}

function noteOn({ metadata }: PersistentVolume, key: string): string | undefined {
  return metadata.annotations?.[key];
}
