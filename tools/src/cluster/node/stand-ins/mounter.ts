import { mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { buildImage } from '../../../images/build.ts';
import { NODE_BASE } from './controllers.ts';
import type { ImageBuilder } from './image-builder.ts';

const BASE = 'localhost/stowage/mounter-base:local';

/** The mounter, from the real Dockerfile. Its base lacks LVM, as the node's kernel may lack device-mapper. */
export async function mounter(builder: ImageBuilder): Promise<void> {
  await builder.assemble(BASE, {
    from: NODE_BASE,
    programs: ['mount', 'umount', 'flock', 'stat', 'chown', 'sh'],
    furnish: async (root) => {
      await mkdir(join(root, 'usr/sbin'));
      for (const folder of ['bin', 'sbin']) await symlink(`usr/${folder}`, join(root, folder));
    },
  });
  const archive = builder.archiveOf('mounter');
  await buildImage('dws-clientmount', { engine: 'buildah', mounter: true, base: BASE, archive }, builder.env);
}
