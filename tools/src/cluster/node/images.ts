import { busybox } from './stand-ins/busybox.ts';
import { controllers } from './stand-ins/controllers.ts';
import { copier } from './stand-ins/copier.ts';
import { mounter } from './stand-ins/mounter.ts';
import { Workshop } from './stand-ins/workshop.ts';

const BUILDS = [controllers, mounter, busybox, copier];

/** Builds every image that the node needs, with no registry, and leaves them in `folder/archives`. */
export async function buildNodeImages(folder: string): Promise<void> {
  const workshop = await Workshop.in(folder);
  for (const build of BUILDS) await build(workshop);
}
