import { DEFAULT_COPY_IMAGE } from '@stowage/claims';
import type { ImageBuilder } from './image-builder.ts';

/** What the copy script runs, by Debian package. Each of these packages is essential, and so in every slim image. */
const PROGRAMS = {
  bash: ['bash'],
  coreutils: 'basename chmod comm cp head mkdir mktemp mv rm rmdir sha256sum sort sync touch'.split(' '),
  findutils: ['find', 'xargs'],
  sed: ['sed'],
  tar: ['tar'],
};

/** Stands in for the image that copies a volume, under its name. */
export async function copier(builder: ImageBuilder): Promise<void> {
  await builder.assemble(DEFAULT_COPY_IMAGE, { programs: Object.values(PROGRAMS).flat() });
  await builder.deliver(DEFAULT_COPY_IMAGE);
}
