import { buildImage } from '../../../images/build.ts';
import { CONTROLLER_NAMES } from '../../../workspace.ts';
import { placeProgram, type Workshop } from './workshop.ts';

/** Stands in for distroless Node.js. */
export const NODE_BASE = 'localhost/stowage/base:local';

/** The controllers, from the real Dockerfile, on a base made of this machine's own Node.js. */
export async function controllers(workshop: Workshop): Promise<void> {
  await workshop.assemble(NODE_BASE, {
    furnish: (root) => placeProgram(process.execPath, root, 'nodejs/bin/node'),
  });
  for (const controller of CONTROLLER_NAMES) {
    const archive = workshop.archiveOf(controller);
    await buildImage(controller, { engine: 'buildah', base: NODE_BASE, archive }, workshop.env);
  }
}
