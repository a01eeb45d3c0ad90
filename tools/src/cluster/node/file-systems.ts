import { execute, type Disks } from '@stowage/testing';
import { existsSync } from 'node:fs';
import { chmod, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';

// mkfs.xfs makes nothing smaller.
const SMALLEST = 300n * 2n ** 20n;
// A local volume must have an affinity. This one leaves it within every node's reach, as network storage is.
const ANY_NODE = { key: 'kubernetes.io/os', operator: 'In', values: ['linux'] };

/**
 * A file system for each volume, in a sparse file, so that its size is enforced and the kubelet reports its usage.
 * XFS, because growing a mounted ext4 takes CAP_SYS_RESOURCE, which root in a container lacks.
 */
export function fileSystems(root: string): Disks {
  const pathOf = (name: string): string => join(root, name);
  const fileOf = (name: string): string => join(root, `${name}.xfs`);
  const deviceOf = (name: string): Promise<string | undefined> =>
    execute('findmnt', ['--noheadings', '--output=SOURCE', '--mountpoint', pathOf(name)]).then(
      (source) => source.trim(),
      () => undefined,
    );

  return {
    pathOf,

    async create(name, bytes) {
      await mkdir(pathOf(name), { recursive: true });
      if (!(await deviceOf(name))) {
        await execute('truncate', [`--size=${String(bytes > SMALLEST ? bytes : SMALLEST)}`, fileOf(name)]);
        await execute('mkfs.xfs', ['-q', '-f', fileOf(name)]);
        // Such a loop device is released with its last mount, and so with the namespace.
        await execute('mount', ['-o', 'loop', fileOf(name), pathOf(name)]);
        await chmod(pathOf(name), 0o777);
      }
      return {
        local: { path: pathOf(name) },
        nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [ANY_NODE] }] } },
      };
    },

    async grow(name, bytes) {
      const device = await deviceOf(name);
      if (!device) throw new Error(`Volume ${name} is not mounted`);
      await execute('truncate', [`--size=>${String(bytes)}`, fileOf(name)]);
      await execute('losetup', ['--set-capacity', device]);
      await execute('xfs_growfs', [pathOf(name)]);
    },

    async remove(name) {
      if (existsSync(pathOf(name)) && (await deviceOf(name))) {
        // A pod may have the same file system mounted through another volume.
        await execute('find', [pathOf(name), '-mindepth', '1', '-delete']);
        await execute('umount', [pathOf(name)]);
      }
      for (const path of [pathOf(name), fileOf(name)]) await rm(path, { recursive: true, force: true });
    },
  };
}
