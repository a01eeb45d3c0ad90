import { busybox } from './stand-ins/busybox.ts';
import { controllers } from './stand-ins/controllers.ts';
import { copier } from './stand-ins/copier.ts';
import { ImageBuilder } from './stand-ins/image-builder.ts';
import { mounter } from './stand-ins/mounter.ts';

const BUILDS = [controllers, mounter, busybox, copier];

/** Builds every image that the node needs, with no registry, and leaves them in `folder/archives`. */
export async function buildNodeImages(folder: string): Promise<void> {
  const builder = await ImageBuilder.in(folder);
  for (const build of BUILDS) await build(builder);
}
