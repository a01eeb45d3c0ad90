import { bytesOf, isLarger } from '@stowage/claims';

export const Mi = 2 ** 20;
export const Gi = 2 ** 30;

interface Sized {
  size: string;
}

/** A size in bytes, or 0 if there is none. */
export function bytesIn(size: string | number | undefined): number {
  return Number(bytesOf(size) ?? 0);
}

/** Bytes as a size, in whole units of at least 1Mi. */
export function quantity(bytes: number, unit: number, round: (units: number) => number): string {
  const whole = round(Math.min(bytes, Number.MAX_SAFE_INTEGER) / unit) * unit;
  return whole % Gi === 0 ? `${whole / Gi}Gi` : `${whole / Mi}Mi`;
}

/** Sizes in whole units between the two, each halfway down from the one before. */
export function halvings(size: string, above: string, unit: number): string[] {
  const half = quantity((bytesIn(size) + bytesIn(above)) / 2, unit, Math.floor);
  return isLarger(half, above) ? [half, ...halvings(half, above, unit)] : [];
}

/** Of equals, the first. */
export function smallest<T extends Sized>(all: readonly [T, ...T[]]): T {
  return all.reduce((a, b) => (isLarger(a.size, b.size) ? b : a));
}

export function largest<T extends Sized>(all: readonly T[]): T | undefined {
  return all.toSorted((a, b) => bytesIn(b.size) - bytesIn(a.size))[0];
}
