import { execute, which } from '@stowage/testing';
import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { BUSYBOX, CSI_STAND_IN } from '../../real-cluster.ts';
import { librariesOf, placeProgram, type ImageBuilder } from './image-builder.ts';

export async function busybox(builder: ImageBuilder): Promise<void> {
  const binary = which('busybox') ?? '';
  if ((await librariesOf(binary)).length > 0)
    throw new Error(`${binary} must be static (on Debian: busybox-static)`);
  await builder.assemble(BUSYBOX, {
    furnish: async (root) => {
      await placeProgram(binary, root, 'bin/busybox');
      for (const applet of (await execute('busybox', ['--list'])).split('\n')) {
        if (applet && applet !== 'busybox') await symlink('busybox', join(root, 'bin', applet));
      }
    },
    // It is the pods' sandbox too, which must only stay alive.
    instructions: ['CMD ["/bin/sleep", "2147483647"]'],
  });
  await builder.deliver(BUSYBOX);
  await builder.assemble(CSI_STAND_IN.image, CSI_STAND_IN);
  await builder.deliver(CSI_STAND_IN.image);
}
