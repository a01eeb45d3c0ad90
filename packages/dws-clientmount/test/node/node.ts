import { eventually, startCluster, startProxy } from '@stowage/testing';
import { readdir } from 'node:fs/promises';
import { ClientMount } from '../../src/api.ts';
import { BIN, mounterToken } from './mounter.ts';
import { requireRealMounts, startNamespace } from './namespace.ts';
import { objectsOf } from './objects.ts';

export type Node = Awaited<ReturnType<Awaited<ReturnType<typeof startSite>>['addNode']>>;

/** A control plane, to which each test adds a node of its own that runs the real bundle. */
export async function startSite() {
  requireRealMounts();
  const cluster = await startCluster({ crds: [ClientMount], controllerManager: false });

  async function addNode() {
    const name = await cluster.namespace('node');
    const [namespace, token] = await Promise.all([startNamespace(cluster), mounterToken(cluster, name)]);
    const proxy = await startProxy(cluster, token);
    const stateDir = `${namespace.stage}/state`;

    const launch = (...flags: string[]) =>
      namespace.spawn([
        ...[process.execPath, BIN, 'mount', `--kubeconfig=${proxy.kubeconfig}`, `--node-name=${name}`],
        ...[`--mount-root=${namespace.root}`, `--state-dir=${stateDir}`, '--check-interval=1'],
        ...['--metrics-bind-address=0', '--health-probe-bind-address=0', ...flags],
      ]);

    return {
      ...namespace,
      ...objectsOf(cluster.api, name),
      ...{ name, proxy, stateDir, launch },

      async start(...flags: string[]) {
        const daemon = launch(...flags);
        await eventually(() => {
          if (!daemon.output().includes('"Started"')) throw new Error(`Not started: ${daemon.output()}`);
        });
        return daemon;
      },

      /** The mounts below the root, by a reader other than the daemon's. */
      async mounts() {
        const { filesystems } = JSON.parse(
          await namespace.sh('findmnt --list --json --output=TARGET,FSTYPE'),
        );
        return filesystems
          .filter(({ target }) => target.startsWith(`${namespace.root}/`))
          .map(({ target, fstype }) => `${target.slice(namespace.root.length + 1)} ${fstype}`)
          .sort();
      },

      /** All that a mount can leave behind but itself: records, active volumes and started locks. */
      remains: async () => [
        ...(await readdir(`${stateDir}/records`)),
        ...(await namespace.sh('ls /dev/mapper; find ../volumes -name .locks')).split('\n').filter(Boolean),
      ],

      async stop() {
        proxy.close();
        await namespace.stop();
      },
    };
  }

  return { cluster, addNode };
}
