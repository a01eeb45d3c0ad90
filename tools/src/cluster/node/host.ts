import { CONTROL_PLANE, ensurePrograms, eventually, execute, tetheredFolder, which } from '@stowage/testing';
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { runAttached, say, script } from '../../process.ts';
import { cgroupPaths, createCgroups } from './cgroups.ts';
import { CNI_FOLDERS } from './containerd.ts';
import { buildNodeImages } from './images.ts';
import { NODE_PROGRAMS } from './kubelet.ts';

const SYSTEM_PROGRAMS = [
  'containerd',
  'ctr',
  'runc',
  'buildah',
  'busybox',
  'ip',
  'openssl',
  'mkfs.xfs',
  'unshare',
  'nsenter',
  'setpriv',
];
const DEBIAN_PACKAGES =
  'containerd runc containernetworking-plugins buildah busybox-static iproute2 openssl xfsprogs';

// The cgroups that a process is in when it enters the namespaces become their root.
const ENTER = `for cgroup in $CGROUPS; do echo $$ >"$cgroup/cgroup.procs" || exit; done
exec unshare --cgroup "$@"`;
// Under cgroup v2 that root must be empty, to pass its controllers down.
const ISOLATE = `for cgroup in $CGROUPS; do
  [ ! -e "$cgroup/cgroup.controllers" ] || { mkdir "$cgroup/init" && echo $$ >"$cgroup/init/cgroup.procs"; } || exit
done
export STOWAGE_ENTER="nsenter --net=/proc/$$/ns/net"
exec unshare --mount --net --pid --uts --ipc --fork --kill-child --mount-proc --propagation private "$@"`;
// The namespaces' first process must reap orphans, which a shell does and Node.js does not.
const INIT = '"$@"; exit $?';
// Namespaces take their processes and mounts with them, but not their cgroups. This waits for its input to close.
const JANITOR = `read -r _
for try in $(seq 100); do
  left=; for cgroup; do [ -d "$cgroup" ] && { find "$cgroup" -depth -type d -exec rmdir {} + || left=1; }; done
  [ -z "$left" ] && exit 0; sleep 0.2
done; exit 1`;

/** Why this machine cannot run a kubelet in private namespaces, if it cannot. */
export function nodeObstacle(): string | undefined {
  if (process.platform !== 'linux' || process.getuid?.() !== 0) return 'it needs Linux and root';
  const missing = SYSTEM_PROGRAMS.filter((program) => !which(program));
  if (!which('bridge', CNI_FOLDERS)) missing.push('the CNI plugins');
  return missing.length > 0 ? `it needs ${missing.join(', ')} (on Debian: ${DEBIAN_PACKAGES})` : undefined;
}

/** Runs a command beside two real kubelets, in namespaces that have no way out and leave nothing behind. */
export async function onPrivateNode(command: readonly string[], signal: AbortSignal): Promise<number> {
  // There is no network inside.
  await ensurePrograms(CONTROL_PLANE);
  await ensurePrograms(NODE_PROGRAMS);
  const folder = await tetheredFolder();
  say('Building the images');
  await buildNodeImages(folder.path);
  signal.throwIfAborted();

  const cgroups = await cgroupPaths(basename(folder.path));
  const janitor = spawn('/bin/sh', ['-c', JANITOR, 'janitor', ...cgroups], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  await createCgroups(cgroups);
  const shells = [ENTER, ISOLATE, INIT].flatMap((stage) => ['/bin/sh', '-c', stage, 'sh']);
  const guest = script('tools/src/cluster/node/guest.ts', folder.path, ...command);
  const status = await runAttached(['setpriv', '--pdeathsig=KILL', ...shells, ...guest], {
    env: { ...process.env, CGROUPS: cgroups.join(' '), TMPDIR: folder.path },
    signal,
    killSignal: 'SIGKILL',
  });

  janitor.stdin.end();
  await eventually(async () => {
    const loops = (await execute('losetup', ['--list']))
      .split('\n')
      .filter((line) => line.includes(folder.path));
    const left = [...loops, ...cgroups.filter((cgroup) => existsSync(cgroup))];
    if (left.length > 0) throw new Error(`The cluster left these behind:\n${left.join('\n')}`);
  });
  await folder.remove();
  return status;
}
