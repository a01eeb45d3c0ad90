import { DEFAULT_COPY_IMAGE } from '@stowage/claims';
import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { DEBIAN } from '../../real-cluster.ts';
import { NODE_BASE } from './controllers.ts';
import type { ImageBuilder } from './image-builder.ts';

/** What the copiers run, the first release's too, by Debian package. Each package is essential, and so in every slim image. */
const PROGRAMS = {
  bash: ['bash'],
  coreutils: 'basename chmod comm cp head mkdir mktemp mv rm rmdir sha256sum sort sync touch'.split(' '),
  dash: ['sh'],
  diffutils: ['cmp', 'diff'],
  findutils: ['find', 'xargs'],
  'perl-base': ['perl'],
  sed: ['sed'],
  tar: ['tar'],
  'util-linux': ['blkid', 'blockdev'],
};

/** Stand in for the images that copy a volume, under their names: Debian slim, with and without Node.js. */
export async function copier(builder: ImageBuilder): Promise<void> {
  const programs = Object.values(PROGRAMS).flat();
  await builder.assemble(DEBIAN, { programs });
  await builder.deliver(DEBIAN);
  await builder.assemble(DEFAULT_COPY_IMAGE, {
    // The nodes have this layer already.
    from: NODE_BASE,
    programs,
    furnish: (root) => symlink('/nodejs/bin/node', join(root, 'usr/bin/node')),
  });
  await builder.deliver(DEFAULT_COPY_IMAGE);
}
