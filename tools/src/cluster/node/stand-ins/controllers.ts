import { buildImage } from '../../../images/build.ts';
import { CONTROLLER_NAMES } from '../../../workspace.ts';
import { placeProgram, type ImageBuilder } from './image-builder.ts';

/** Stands in for distroless Node.js. */
export const NODE_BASE = 'localhost/stowage/base:local';

/** The controllers, from the real Dockerfile, on a base made of this machine's own Node.js. */
export async function controllers(builder: ImageBuilder): Promise<void> {
  await builder.assemble(NODE_BASE, {
    furnish: (root) => placeProgram(process.execPath, root, 'nodejs/bin/node'),
  });
  for (const controller of CONTROLLER_NAMES) {
    const archive = builder.archiveOf(controller);
    await buildImage(controller, { engine: 'buildah', base: NODE_BASE, archive }, builder.env);
  }
}
