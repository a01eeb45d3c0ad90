import type { PersistentVolume } from '@stowage/reconcile';
import { chmod, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';

/**
 * The storage behind the provisioner's volumes. A name is the volume's, or its class's `folder`, which may hold slashes.
 * Calls come one at a time, and may be repeated.
 */
export interface Disks {
  /** Resolves to the fields of the volume's spec that say where it is. What exists is left as it is. */
  create(name: string, bytes: bigint): Promise<PersistentVolume['spec']>;
  grow?(name: string, bytes: bigint): Promise<void>;
  remove?(name: string): Promise<void>;
  /** Where this process finds the volume's root. A `furnished` class needs it. */
  pathOf?(name: string): string;
}

/** A folder for each volume. Sizes are recorded, not enforced. */
export function folders(root: string): Disks {
  const pathOf = (name: string): string => join(root, name);
  return {
    pathOf,
    async create(name) {
      await mkdir(pathOf(name), { recursive: true });
      return { hostPath: { path: pathOf(name) } };
    },
    remove: (name) => rm(pathOf(name), { recursive: true, force: true }),
  };
}

/** Two volumes may be one folder, so their calls must not overlap. */
export function oneAtATime(disks: Disks): Disks {
  let last: Promise<unknown> = Promise.resolve();
  const inTurn = <T>(call: () => Promise<T>): Promise<T> => (last = last.then(call, call));
  return {
    pathOf: disks.pathOf?.bind(disks),
    create: (name, bytes) => inTurn(() => disks.create(name, bytes)),
    grow: (name, bytes) => inTurn(async () => disks.grow?.(name, bytes)),
    remove: (name) => inTurn(async () => disks.remove?.(name)),
  };
}

/** What mkfs and a filer put in a root before any user does. */
export async function furnish(root: string): Promise<void> {
  await mkdir(join(root, '.snapshot'), { recursive: true });
  await mkdir(join(root, 'lost+found'), { recursive: true, mode: 0o700 });
  await chmod(root, 0o3777);
}
