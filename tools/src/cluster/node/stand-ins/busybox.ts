import { execute, which } from '@stowage/testing';
import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { BUSYBOX, CSI_STAND_IN } from '../../real-cluster.ts';
import { librariesOf, placeProgram, type Workshop } from './workshop.ts';

export async function busybox(workshop: Workshop): Promise<void> {
  const binary = which('busybox') ?? '';
  if ((await librariesOf(binary)).length > 0)
    throw new Error(`${binary} must be static (on Debian: busybox-static)`);
  await workshop.assemble(BUSYBOX, {
    furnish: async (root) => {
      await placeProgram(binary, root, 'bin/busybox');
      for (const applet of (await execute('busybox', ['--list'])).split('\n')) {
        if (applet && applet !== 'busybox') await symlink('busybox', join(root, 'bin', applet));
      }
    },
    // It is the pods' sandbox too, which must only stay alive.
    instructions: ['CMD ["/bin/sleep", "2147483647"]'],
  });
  await workshop.deliver(BUSYBOX);
  await workshop.assemble(CSI_STAND_IN.image, CSI_STAND_IN);
  await workshop.deliver(CSI_STAND_IN.image);
}
