import { Pod } from '@stowage/reconcile';
import { readdir, readFile } from 'node:fs/promises';
import type { Progress } from '../libs/claims/src/copier/contract.ts';
import { api, kubectl } from './support.ts';
import { isReady } from './workloads.ts';

type Role = 'sender' | 'receiver';

/** The two pods of the move that is open in a namespace. */
export function copiersIn(namespace: string) {
  const all = async () =>
    (await api.list(Pod, { namespace })).filter(({ metadata }) => metadata.labels?.['stowage.dev/copying']);

  async function pod(role: Role) {
    const found = (await all()).find(({ metadata }) => metadata.name.endsWith(role));
    if (!found || found.metadata.deletionTimestamp) throw new Error(`${namespace} has no ${role}`);
    return found;
  }

  return {
    all,
    pod,

    isCaughtUp: async () => isReady(await pod('sender')),

    /** Whether the first round has copied some bytes, and not all. */
    async isInBulk() {
      const log = await kubectl('logs', '-n', namespace, (await pod('sender')).metadata.name, '--tail=1');
      const { round, bytes, totalBytes }: Progress = JSON.parse(log);
      return round === 1 && bytes > 0 && bytes < totalBytes;
    },

    /** Sends SIGKILL, as the kernel does when memory runs out. The private cluster's processes are within our reach. */
    async kill(role: Role) {
      const container = (await pod(role)).status!.containerStatuses![0]!.containerID!.split('//')[1]!;
      for (const pid of await readdir('/proc')) {
        const cgroups = await readFile(`/proc/${pid}/cgroup`, 'utf8').catch(() => '');
        const status = cgroups.includes(container) ? await readFile(`/proc/${pid}/status`, 'utf8') : '';
        // The container's first process takes the others with it.
        if (/^NSpid:.*\t1$/m.test(status)) return void process.kill(Number(pid), 'SIGKILL');
      }
      throw new Error(`The ${role} has no process`);
    },
  };
}
