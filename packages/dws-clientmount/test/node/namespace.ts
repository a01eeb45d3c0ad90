import { eventually, execute, tetheredFolder, which, type Cluster } from '@stowage/testing';
import { closeSync, existsSync, openSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

export const STAND_INS = fileURLToPath(new URL('stand-ins', import.meta.url));

const FURNISH = `set -e; cd "$STAGE"
mkdir bin sbin hooks volumes mnt; touch commands
for name in mount umount stat chown lvs lvchange vgchange dmsetup nvme; do ln -s "$1/intercept" bin/$name; done
for name in lvs lvchange vgchange dmsetup; do ln -s "$1/lvm" sbin/$name; done
ln -s /bin/true sbin/nvme; ln -s "$1"/mount.* sbin
mount -n -t tmpfs -o mode=755 scratch mnt
mount -n -t overlay -o "lowerdir=$STAGE/sbin:/usr/sbin" overlay /usr/sbin
mount -n -t tmpfs -o mode=755 dev /dev
mkdir /dev/mapper; touch /dev/nvme0
mknod -m 666 /dev/null c 1 3; mknod -m 666 /dev/urandom c 1 9
touch furnished; exec sleep infinity`;

export function requireRealMounts() {
  const missing = ['unshare', 'nsenter', 'losetup', 'mkfs.xfs'].filter((program) => !which(program));
  if (process.platform !== 'linux' || process.getuid?.() !== 0 || missing.length > 0)
    throw new Error(
      `These tests really mount, so they need Linux, root, util-linux and xfsprogs. ${missing}`,
    );
}

/** A private mount namespace with a /dev of its own, and stand-ins for LVM and Lustre. Its mounts end with it. */
export async function startNamespace(cluster: Cluster) {
  const { path: stage, remove } = await tetheredFolder();
  const env = { STAGE: stage, PATH: '/usr/sbin:/usr/bin:/sbin:/bin' };
  const unshare = ['unshare', '--mount', '--propagation=private'];
  const holder = cluster.spawn([...unshare, 'sh', '-c', FURNISH, 'sh', STAND_INS], { env });
  await eventually(() => {
    if (!existsSync(`${stage}/furnished`)) throw new Error(`No mount namespace: ${holder.output()}`);
  });
  const enter = ['nsenter', `--mount=/proc/${holder.pid}/ns/mnt`];
  const programs = [holder];
  const loops: number[] = [];

  return {
    stage,
    root: `${stage}/mnt`,

    /** Runs a script in the namespace, in the mount root. */
    sh: async (script: string) =>
      (
        await execute('nsenter', [...enter.slice(1), 'sh', '-ec', `cd "$STAGE/mnt"; ${script}`], { env })
      ).trim(),

    /** Starts a program in the namespace, whose commands are logged and can be hooked. */
    spawn(command: string[]) {
      const program = cluster.spawn([...enter, ...command], {
        env: { ...env, PATH: `${stage}/bin:${env.PATH}` },
      });
      programs.push(program);
      return program;
    },

    commands: async () => (await readFile(`${stage}/commands`, 'utf8')).split('\n').filter(Boolean),

    /** Runs shell code before each command of a name, or `after` every command. Resolves to its undoing. */
    async hook(name: string, code: string) {
      await writeFile(`${stage}/hooks/${name}`, code);
      return () => rm(`${stage}/hooks/${name}`);
    },

    /** Makes an inactive volume GROUP/NAME that holds xfs. */
    async addVolume(name: string) {
      const file = `${stage}/disk-${loops.length}`;
      await execute('truncate', ['--size=300M', file]);
      await execute('mkfs.xfs', ['-q', file], { env });
      const loop = (await execute('losetup', ['--find', '--show', file], { env })).trim();
      // Detaching an open device takes effect at its last close, and so even if this process is killed.
      loops.push(openSync(loop, 'r'));
      await execute('losetup', ['--detach', loop], { env });
      await mkdir(dirname(`${stage}/volumes/${name}`), { recursive: true });
      await writeFile(`${stage}/volumes/${name}`, `${loop.replace('/dev/loop', '')}\n`);
    },

    async stop() {
      await Promise.all(programs.map((program) => program.stop()));
      for (const loop of loops) closeSync(loop);
      await eventually(async () => {
        const attached = await execute('losetup', ['--list'], { env });
        if (attached.includes(stage)) throw new Error(`Loop devices were left behind:\n${attached}`);
      });
      await remove();
    },
  };
}
