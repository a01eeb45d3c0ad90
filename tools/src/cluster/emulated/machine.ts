import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { ensureGuestFiles } from './guest-files.ts';

/** The one address that the guest can reach. It exists only inside the emulator. */
export const FORWARDED = '10.0.2.100:80';

/** A machine whose kernel has device-mapper, xfs and gfs2. It sees our files read-only, and writes in /run and /mnt. */
export interface EmulatedMachine {
  /** Runs a script as root, one at a time. Resolves to its output, or rejects with it. */
  sh: (script: string) => Promise<string>;
  stop: () => Promise<void>;
}

/** @param port The port on our loopback to which {@link FORWARDED} leads. */
export async function startEmulatedMachine(port: number): Promise<EmulatedMachine> {
  const { kernel, initrd, packages } = await ensureGuestFiles();
  const forward = `guestfwd=tcp:${FORWARDED}-cmd:busybox nc 127.0.0.1 ${port}`;
  const qemu = spawn('setpriv', [
    ...['--pdeathsig=KILL', 'qemu-system-x86_64', '-accel', 'tcg', '-cpu', 'max', '-m', '2048'],
    ...[
      '-nodefaults',
      '-display',
      'none',
      '-serial',
      'stdio',
      '-no-reboot',
      '-kernel',
      kernel,
      '-initrd',
      initrd,
    ],
    ...['-append', 'console=ttyS0 quiet loglevel=0 panic=-1 mitigations=off'],
    ...['-nic', `user,model=virtio-net-pci,restrict=on,${forward}`],
    ...['-virtfs', 'local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap'],
  ]);
  const exited = once(qemu, 'exit');
  let noise = '';
  qemu.stderr.on('data', (text: Buffer) => (noise += String(text)));
  qemu.stdin.on('error', () => undefined);
  const lines = createInterface(qemu.stdout)[Symbol.asyncIterator]();

  async function answer(): Promise<string> {
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      const [, status, encoded = ''] = /answer (\d+) (\S*)\./.exec(line.value) ?? [];
      const output = Buffer.from(encoded, 'base64').toString().trim();
      if (status === '0') return output;
      if (status) throw new Error(`The script failed in the emulated machine (${status}): ${output}`);
      noise += `${line.value}\n`;
    }
    throw new Error(`The emulated machine has stopped:\n${noise}`);
  }

  await answer();
  const inPackages = (...folders: string[]): string => folders.map((folder) => packages + folder).join(':');
  const setting = [
    `PATH='/run/bin:${inPackages('/sbin', '/usr/sbin')}:/usr/sbin:/usr/bin:/sbin:/bin'`,
    `LD_LIBRARY_PATH='${inPackages('/lib/x86_64-linux-gnu', '/usr/lib/x86_64-linux-gnu')}'`,
    'LVM_SYSTEM_DIR=/run/lvm-config DM_DISABLE_UDEV=1',
  ];
  return {
    sh: (script) => {
      qemu.stdin.write(`${Buffer.from(`export ${setting.join(' ')}\n${script}`).toString('base64')}\n`);
      return answer();
    },
    stop: async () => {
      qemu.kill('SIGKILL');
      await exited;
    },
  };
}
