import { execute, which } from '@stowage/testing';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, readdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';

const MODULES = [
  'virtio_pci',
  'virtio_net',
  '9pnet_virtio',
  '9p',
  'dm_mod',
  'loop',
  'crc32c_generic',
  'xfs',
  'gfs2',
];
const DECOMPRESSORS = { '.xz': 'unxz', '.zst': 'unzstd' };

// Each line on the console is a script in base64. Each answer is its status, and its output in base64.
const INIT = `#!/bin/busybox sh
/bin/busybox --install -s /bin
for module in /modules/*; do insmod $module; done
ip address add 10.0.2.15/24 dev eth0; ip link set eth0 up
mount -t 9p -o trans=virtio,ro,msize=512000,cache=loose host /host
mount -t proc proc /host/proc; mount -t sysfs sys /host/sys; mount -t devtmpfs dev /host/dev
mount -t tmpfs -o mode=755 run /host/run; mount -t tmpfs -o mode=755 mnt /host/mnt
stty -echo; echo "answer 0 ."
while read -r script; do
  chroot /host /bin/sh -ec "$(echo "$script" | base64 -d)" </host/dev/null >/output 2>&1
  echo "answer $? $(base64 -w0 /output)."
done
`;

/** Packs BusyBox and the modules of an unpacked kernel, to boot into this machine's own files. */
export async function buildInitrd(kernel: string, version: string, output: string): Promise<void> {
  const root = join(kernel, 'initrd');
  for (const folder of ['bin', 'modules', 'host']) await mkdir(join(root, folder), { recursive: true });
  await copyFile(which('busybox') ?? '', join(root, 'bin/busybox'));
  await writeFile(join(root, 'init'), INIT, { mode: 0o755 });

  const base = existsSync(join(kernel, 'lib/modules')) ? kernel : join(kernel, 'usr');
  await execute('depmod', ['--basedir', base, version]);
  const needed = await execute('modprobe', [
    '-d',
    base,
    '-S',
    version,
    '--show-depends',
    '--all',
    ...MODULES,
  ]);
  for (const [i, module] of [...new Set(needed.match(/(?<=^insmod )\S+/gm))].entries()) {
    // The names keep the order in which they must be loaded.
    const copy = join(root, 'modules', `${100 + i}-${basename(module)}`);
    await copyFile(module, copy);
    for (const [ending, program] of Object.entries(DECOMPRESSORS))
      if (copy.endsWith(ending)) await execute(program, [copy]);
  }

  const input = (await readdir(root, { recursive: true })).sort().join('\n');
  await execute('cpio', ['--create', '--format=newc', '--quiet', '-O', output], { cwd: root, input });
}
