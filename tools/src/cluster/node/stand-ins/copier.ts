import { DEFAULT_COPY_IMAGE } from '@stowage/claims';
import type { Workshop } from './workshop.ts';

/** What the copy script runs, by Debian package. Each of these packages is essential, and so in every slim image. */
const PROGRAMS = {
  bash: ['bash'],
  coreutils: 'basename chmod comm cp head mkdir mktemp mv rm rmdir sha256sum sort sync touch'.split(' '),
  findutils: ['find', 'xargs'],
  sed: ['sed'],
  tar: ['tar'],
};

/** Stands in for the image that copies a volume, under its name. */
export async function copier(workshop: Workshop): Promise<void> {
  await workshop.assemble(DEFAULT_COPY_IMAGE, { programs: Object.values(PROGRAMS).flat() });
  await workshop.deliver(DEFAULT_COPY_IMAGE);
}
