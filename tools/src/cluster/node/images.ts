import { execute, which } from '@stowage/testing';
import { copyFile, mkdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { buildImage } from '../../images/build.ts';
import { saveCommand } from '../../images/commands.ts';
import { CONTROLLER_NAMES } from '../../workspace.ts';
import { BUSYBOX } from '../real-cluster.ts';

const BASE = 'localhost/stowage/base:local';

/**
 * Builds every image that the node needs, with no registry: the controllers from the real Dockerfile, on a base
 * made of this machine's own Node.js, and BusyBox from its static binary. Leaves them in `folder/archives`.
 */
export async function buildNodeImages(folder: string): Promise<void> {
  const archives = join(folder, 'archives');
  await mkdir(archives);
  const env = await privateStorage(folder);
  const fromScratch = async (image: string, context: string, extra = ''): Promise<void> => {
    await writeFile(join(context, 'Dockerfile'), `FROM scratch\nCOPY root/ /\n${extra}`);
    await execute('buildah', ['build', `--tag=${image}`, context], { env });
  };

  const base = join(folder, 'base');
  await place(process.execPath, join(base, 'root/nodejs/bin/node'));
  for (const library of (await execute('ldd', [process.execPath])).match(/\/\S+(?= \()/g) ?? []) {
    await place(library, join(base, 'root', library));
  }
  await fromScratch(BASE, base);
  for (const controller of CONTROLLER_NAMES) {
    await buildImage(
      controller,
      { engine: 'buildah', base: BASE, archive: join(archives, `${controller}.tar`) },
      env,
    );
  }

  const busybox = join(folder, 'busybox');
  const binary = which('busybox') ?? '';
  if (await execute('ldd', [binary]).catch(() => ''))
    throw new Error(`${binary} must be static (on Debian: busybox-static)`);
  await place(binary, join(busybox, 'root/bin/busybox'));
  for (const applet of (await execute('busybox', ['--list'])).split('\n')) {
    if (applet && applet !== 'busybox') await symlink('busybox', join(busybox, 'root/bin', applet));
  }
  // It is the pods' sandbox too, which must only stay alive.
  await fromScratch(BUSYBOX, busybox, 'CMD ["/bin/sleep", "2147483647"]\n');
  await execute('buildah', saveCommand('buildah', BUSYBOX, join(archives, 'busybox.tar')).slice(1), { env });
}

/** Storage that needs no mounts and goes with the folder. */
async function privateStorage(folder: string): Promise<NodeJS.ProcessEnv> {
  const config = join(folder, 'storage.conf');
  const at = (name: string): string => JSON.stringify(join(folder, name));
  await writeFile(config, `[storage]\ndriver = "vfs"\ngraphroot = ${at('graph')}\nrunroot = ${at('run')}\n`);
  return { ...process.env, CONTAINERS_STORAGE_CONF: config, BUILDAH_ISOLATION: 'chroot', TMPDIR: folder };
}

async function place(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true });
  await copyFile(from, to);
}
