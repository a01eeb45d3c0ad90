// How large a home should be.
import { classNameOf, growthOf, isLarger, type Growth } from '@stowage/claims';
import type { PersistentVolume, PersistentVolumeClaim, Ref } from '@stowage/reconcile';
import { asksFor } from './facts.ts';
import type { Home } from './home.ts';
import { WANTED_SIZE } from './keys.ts';
import { defaultSize, type Pool } from './pool.ts';

export function growthTo({ classes }: Home, claim: PersistentVolumeClaim, size: string): Growth {
  const storageClass = classes.find(({ metadata }) => metadata.name === classNameOf(claim));
  return growthOf(claim, size, storageClass);
}

/** The most that any of the claim's requesters wants, or that the home has been granted. */
export function sizeFor({ queue, volume }: Home, pool: Pool, claim: Ref): string {
  const asked = queue
    .filter((requester) => asksFor(requester, claim))
    .map(({ size }) => size ?? defaultSize(pool));
  return largestOf([...asked, volume && wantedSizeOf(volume)]);
}

export function wantedSizeOf({ metadata }: PersistentVolume): string | undefined {
  return metadata.annotations?.[WANTED_SIZE];
}

function largestOf(sizes: (string | undefined)[]): string {
  return sizes.reduce<string>((most, size = '0') => (isLarger(size, most) ? size.trim() : most), '0');
}

/** Rounded up to a whole Mi, and in the largest unit that then loses nothing. */
export function quantityOf(bytes: bigint): string {
  const units = ['Mi', 'Gi', 'Ti', 'Pi'];
  let amount = (bytes + 2n ** 20n - 1n) / 2n ** 20n;
  for (; amount > 0n && amount % 1024n === 0n && units.length > 1; amount /= 1024n) units.shift();
  return amount === 0n ? '0' : `${amount}${units[0] ?? ''}`;
}
