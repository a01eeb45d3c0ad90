import { mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { buildImage } from '../../../images/build.ts';
import { NODE_BASE } from './controllers.ts';
import type { Workshop } from './workshop.ts';

const BASE = 'localhost/stowage/mounter-base:local';

/** The mounter, from the real Dockerfile. Its base lacks LVM, as the node's kernel may lack device-mapper. */
export async function mounter(workshop: Workshop): Promise<void> {
  await workshop.assemble(BASE, {
    from: NODE_BASE,
    programs: ['mount', 'umount', 'flock', 'stat', 'chown', 'sh'],
    furnish: async (root) => {
      await mkdir(join(root, 'usr/sbin'));
      for (const folder of ['bin', 'sbin']) await symlink(`usr/${folder}`, join(root, folder));
    },
  });
  const archive = workshop.archiveOf('mounter');
  await buildImage(
    'dws-clientmount',
    { engine: 'buildah', mounter: true, base: BASE, archive },
    workshop.env,
  );
}
