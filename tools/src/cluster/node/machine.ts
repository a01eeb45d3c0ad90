import { execute } from '@stowage/testing';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { mountOwnCgroups } from './cgroups.ts';

/** The address of the `kubernetes` Service, which the API server serves itself, so that no kube-proxy is needed. */
export const API_ADDRESS = '10.96.0.1';

/** The kubelet would set these for the whole machine, unless it finds them set. */
const KERNEL_SETTINGS = {
  'vm/overcommit_memory': 1,
  'vm/panic_on_oom': 0,
  'kernel/panic': 10,
  'kernel/panic_on_oops': 1,
  'kernel/keys/root_maxkeys': 1_000_000,
  'kernel/keys/root_maxbytes': 25_000_000,
};

/** Makes new, empty namespaces the control plane's machine. The nodes inherit its mounts, and it routes between them. */
export async function prepareMachine(folder: string): Promise<void> {
  const run = (program: string, args: string): Promise<string> => execute(program, args.split(' '));
  if (process.ppid !== 1) throw new Error('This must run in namespaces of its own');

  await run('mount', '--make-rshared /');
  await run('mount', '-t tmpfs tmpfs /run');
  await mountOwnCgroups();
  for (const [setting, value] of Object.entries(KERNEL_SETTINGS)) {
    const copy = join(folder, setting.replaceAll('/', '.'));
    await writeFile(copy, `${value}\n`);
    await execute('mount', ['--bind', copy, `/proc/sys/${setting}`]);
  }

  await run('ip', 'link set lo up');
  await run('ip', `address add ${API_ADDRESS}/32 dev lo`);
  await writeFile('/proc/sys/net/ipv4/ip_forward', '1');
}
