import { posix } from 'node:path';
import { isSameLustre } from '../spec/lustre.ts';
import { isAtOrBelow } from '../spec/paths.ts';
import { mountHolding, type KernelMount, type MountTable } from './mount-table.ts';
import type { Device, Held } from './record.ts';

/** What the kernel has at a path. */
export type MountState =
  | { is: 'vacant' }
  /** None of ours is there, and a mount would hide this one. */
  | { is: 'occupied'; by: KernelMount }
  /** Ours is there, but the path leads into another. */
  | { is: 'covered'; by: KernelMount }
  | { is: 'mounted'; top: KernelMount; layers: number };

/** A mount is ours if the record has its path and its device. */
export function mountStateAt(table: MountTable, path: string, held: Held | undefined): MountState {
  const ours = table.filter((mount) => mount.path === path && held && isOf(mount, held));
  const top = mountHolding(table, path);
  if (top && ours.includes(top)) return { is: 'mounted', top, layers: ours.length };
  if (top && ours.length > 0) return { is: 'covered', by: top };
  const other = table.findLast((mount) => isAtOrBelow(mount.path, path));
  return other ? { is: 'occupied', by: other } : { is: 'vacant' };
}

export function leftAlone({ type, source, path }: KernelMount): Error {
  return new Error(`${source} (${type}) is mounted at ${path}. It is not in the record, so it is left alone`);
}

function isOf(mount: KernelMount, { type, source }: Held): boolean {
  // An NFS export is spelled alike, but never with a network.
  const mayBeLustre = mount.type === 'lustre' || mount.source.includes('@');
  if ('lustre' in source) return mayBeLustre && isSameLustre(source.resolved ?? source.lustre, mount.source);

  const { device } = source;
  return type === 'none' ? isBindOf(mount, device) : mount.device === device?.number && mount.root === '/';
}

export function isBindOf(mount: KernelMount, device: Device | undefined): boolean {
  // A bind outlives its node, and is then marked so.
  const name = posix.basename(mount.root.replace(/\/\/deleted$/, ''));
  return mount.device === device?.fileSystem && name === device.name;
}
