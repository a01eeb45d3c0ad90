import type { PersistentVolume } from '@stowage/reconcile';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';

/** The storage behind the provisioner's volumes. A call may be repeated after a failure. */
export interface Disks {
  /** Resolves to the fields of the volume's spec that say where it is. */
  create(name: string, bytes: bigint): Promise<PersistentVolume['spec']>;
  grow?(name: string, bytes: bigint): Promise<void>;
  remove?(name: string): Promise<void>;
}

/** A folder for each volume. Sizes are recorded, not enforced. */
export function folders(root: string): Disks {
  return {
    async create(name) {
      await mkdir(join(root, name), { recursive: true });
      return { hostPath: { path: join(root, name) } };
    },
    remove: (name) => rm(join(root, name), { recursive: true, force: true }),
  };
}
