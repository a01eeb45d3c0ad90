import type { ClaimSpec, Destination } from '@stowage/claims';

const AGES = { d: 86_400, h: 3600, m: 60, s: 1 };

/** `1 claim`, `1,000 claims`. */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/** In its largest unit, such as `3d`. */
export function ageOf(time: string | undefined): string | undefined {
  const seconds = Math.max((Date.now() - Date.parse(time ?? '')) / 1000, 0);
  const [unit, length] = Object.entries(AGES).find(([, each]) => seconds >= each) ?? ['s', 1];
  return time && `${Math.floor(seconds / length)}${unit}`;
}

export function placeOf({ node, zone, awayFrom }: Destination): string {
  return `${node ? ` on node ${node}` : ''}${zone ? ` in zone ${zone}` : ''}${awayFrom ? ` away from node ${awayFrom}` : ''}`;
}

export function classesOf({ storageClassName, volumeAttributesClassName: attributes }: ClaimSpec): string {
  return `${storageClassName ? `class ${storageClassName}` : 'no class'}${attributes ? ` with the attributes ${attributes}` : ''}`;
}
