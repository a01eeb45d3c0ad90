import { execute, which } from '@stowage/testing';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { buildInitrd } from './initrd.ts';

const HOST_PROGRAMS = ['qemu-system-x86_64', 'busybox', 'cpio', 'depmod', 'apt-get', 'dpkg-deb'];
const GUEST_PACKAGES = ['lvm2', 'gfs2-utils', 'xfsprogs'];
const CACHE = join(process.env['XDG_CACHE_HOME'] || join(homedir(), '.cache'), 'stowage');

/** What the emulated machine needs besides this machine's own files. */
interface GuestFiles {
  kernel: string;
  initrd: string;
  /** Where the packages that this machine lacks are unpacked. */
  packages: string;
}

/** Unpacks the distribution's kernel and LVM into the cache, once. Nothing is installed, and root is not needed. */
export async function ensureGuestFiles(): Promise<GuestFiles> {
  const missing = HOST_PROGRAMS.filter((program) => !which(program));
  if (process.arch !== 'x64' || missing.length > 0) {
    const needs = 'Debian or Ubuntu on x86-64, with qemu-system-x86, busybox-static, cpio and kmod';
    throw new Error(`The emulated machine needs ${needs}. Not on PATH: ${missing.join(', ') || 'nothing'}`);
  }
  // Raise the number when what is unpacked changes.
  const folder = join(CACHE, 'emulated-machine-1');
  if (!existsSync(folder)) {
    await mkdir(CACHE, { recursive: true });
    const draft = await mkdtemp(`${folder}-`);
    try {
      await fill(draft);
      await rename(draft, folder);
    } finally {
      await rm(draft, { recursive: true, force: true });
    }
  }
  return filesIn(folder);
}

function filesIn(folder: string): GuestFiles {
  return {
    kernel: join(folder, 'vmlinuz'),
    initrd: join(folder, 'initrd'),
    packages: join(folder, 'packages'),
  };
}

async function fill(folder: string): Promise<void> {
  const files = filesIn(folder);
  const simulated = await execute('apt-get', [
    'install',
    '--simulate',
    '--no-install-recommends',
    ...GUEST_PACKAGES,
  ]);
  await unpack(simulated.match(/(?<=^Inst )\S+/gm) ?? [], files.packages);

  const kernel = join(folder, 'kernel');
  await unpack(await kernelPackages(), kernel);
  const image = (await readdir(join(kernel, 'boot'))).find((name) => name.startsWith('vmlinuz-'));
  if (!image) throw new Error("The kernel's packages hold no /boot/vmlinuz");
  await copyFile(join(kernel, 'boot', image), files.kernel);
  await buildInitrd(kernel, image.slice('vmlinuz-'.length), files.initrd);
  await rm(kernel, { recursive: true });
}

/** Debian has one package for a kernel. Ubuntu has three, and gfs2 is in the last. */
async function kernelPackages(): Promise<string[]> {
  for (const newest of ['linux-image-amd64', 'linux-image-generic']) {
    const listing = await execute('apt-cache', ['depends', '--important', newest]).catch(() => '');
    const [image, ...others] = listing.match(/(?<=Depends: )linux-(image|modules-extra)-\d\S+/g) ?? [];
    if (!image) continue;
    return others.length > 0 ? [image, ...others, image.replace('-image-', '-modules-')] : [image];
  }
  throw new Error('apt knows no kernel. Run apt-get update first');
}

async function unpack(packages: readonly string[], folder: string): Promise<void> {
  await mkdir(folder);
  for (const name of packages) await execute('apt-get', ['download', '-qq', name], { cwd: folder });
  for (const archive of await readdir(folder)) {
    await execute('dpkg-deb', ['--extract', archive, '.'], { cwd: folder });
    await rm(join(folder, archive));
  }
}
